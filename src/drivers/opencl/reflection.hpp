#pragma once

#include "drivers/opencl/api.hpp"
#include "hal/driver.hpp"

namespace polyglaze::opencl {

/// Parameters that the driver does not describe are of an unknown kind, and named by their number.
hal::Reflection reflect_kernel(const Kernel& kernel, cl_device_id device);

}  // namespace polyglaze::opencl
