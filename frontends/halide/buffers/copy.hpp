#pragma once

#include "buffers/host_array.hpp"
#include "buffers/storage.hpp"

// Copies between views that have the same extents and any strides. The bytes between the
// destination's elements are kept, unless the destination owns its gaps. `current` is the queue of
// the module's `ScopedContext`.

namespace polyglaze::halide {

void copy(const QueuePtr& current, const DeviceView& to, const HostView& from);
void copy(const QueuePtr& current, const HostView& to, const DeviceView& from);

/// Goes through the host, unless both views are linear memory with elements of one size, and one
/// queue can access both.
void copy(const QueuePtr& current, const DeviceView& to, const DeviceView& from,
          const halide_type_t& type);

}  // namespace polyglaze::halide
