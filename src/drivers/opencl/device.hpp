#pragma once

#include <memory>

#include "drivers/opencl/api.hpp"
#include "hal/driver.hpp"

namespace polyglaze::opencl {

/// Makes a context of our own on the device.
std::unique_ptr<hal::Device> open_device(cl_platform_id platform, cl_device_id device);

}  // namespace polyglaze::opencl
