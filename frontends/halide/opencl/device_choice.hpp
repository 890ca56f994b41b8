#pragma once

#include "abi.hpp"
#include "drivers/opencl/api.hpp"

namespace polyglaze::halide {

POLYGLAZE_HALIDE_HOOK const char* halide_opencl_get_build_options(void* user_context);

/// Returns the device that Halide's settings select. Raises an error that says why if there is
/// none.
cl_device_id choose_opencl_device(void* user_context);

}  // namespace polyglaze::halide
