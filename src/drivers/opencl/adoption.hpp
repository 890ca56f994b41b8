#pragma once

#include <vector>

#include "hal/driver.hpp"

// Devices in the application's `cl_context`. The adapters retain what they are given.

namespace polyglaze::opencl {

std::vector<hal::Adapter> adopt_context(void* context);
hal::Adapter adopt_queue(void* context, void* queue);

}  // namespace polyglaze::opencl
