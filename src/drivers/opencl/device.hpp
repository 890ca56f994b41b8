#pragma once

#include <memory>

#include "drivers/opencl/api.hpp"
#include "hal/driver.hpp"

namespace polyglaze::opencl {

/// Makes a context of our own on the device.
std::unique_ptr<hal::Device> open_device(cl_device_id device);

/// Works in the application's context: on its queue, or if that is null on queues of our own.
std::unique_ptr<hal::Device> open_device(cl_device_id device, Context context, const Queue& queue);

}  // namespace polyglaze::opencl
