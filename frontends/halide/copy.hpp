#pragma once

#include "cells.hpp"
#include "storage.hpp"

// Copies between views with the same extents and any strides. What lies between the destination's
// elements stays, unless it owns that. `current` is the place of the module's turn.

namespace polyglaze::halide {

void copy(const PlacePtr& current, const DeviceView& to, const HostView& from);
void copy(const PlacePtr& current, const HostView& to, const DeviceView& from);

/// Through the host, unless both are linear memory of one kind that one place reaches.
void copy(const PlacePtr& current, const DeviceView& to, const DeviceView& from,
          const halide_type_t& type);

}  // namespace polyglaze::halide
