#pragma once

#include <optional>
#include <vector>

#include "hal/driver.hpp"

// Devices in the application's `cl_context`. The adapters retain what they are given.

namespace polyglaze::opencl {

std::vector<hal::Adapter> adopt_context(void* context);
hal::Adapter adopt_queue(void* context, void* queue);

/// Returns the handles of an open device, or nothing if it is not an OpenCL device.
std::optional<OpenClHandles> share_handles(hal::Device& device);

}  // namespace polyglaze::opencl
