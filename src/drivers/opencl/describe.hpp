#pragma once

#include "drivers/opencl/api.hpp"
#include "hal/description.hpp"

namespace polyglaze::opencl {

inline constexpr const char* api_name = "opencl";

std::string platform_text(cl_platform_id platform, cl_platform_info property);

/// Raises `no_device` with the reason if the device cannot be used.
hal::Description describe(cl_device_id device);

}  // namespace polyglaze::opencl
