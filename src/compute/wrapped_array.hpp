#pragma once

#include <memory>

#include "compute/view.hpp"
#include "polyglaze/native.hpp"

// The application's buffer or pointer, as an array for compute kernels.

namespace polyglaze::compute {

/// Raises an error if the array is not valid, or is not of that device.
View wrap_array(const runtime::DevicePtr& device, const NativeArray& array,
                std::shared_ptr<void> owner);

/// Raises `invalid_argument` if a wrapped view is on another device than `device`, which may be
/// null for any.
void require_usable_on(const View& wrapped, const runtime::DevicePtr& device);

}  // namespace polyglaze::compute
