#pragma once

#include <vector>

#include "hal/driver.hpp"

// Devices in the application's `cl_context`. The adapters retain the handles that they are given.
// Both functions raise `invalid_argument` for a handle that is null or of the wrong type.

namespace polyglaze::opencl {

/// Returns an adapter for each device of the context. They work on queues of our own.
std::vector<hal::Adapter> adopt_context(void* context);

/// Returns an adapter for the queue's device, which puts all its work on that queue.
hal::Adapter adopt_queue(void* context, void* queue);

}  // namespace polyglaze::opencl
