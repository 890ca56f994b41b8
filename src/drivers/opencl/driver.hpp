#pragma once

#include <optional>

#include "drivers/registry.hpp"
#include "polyglaze/native.hpp"

// The OpenCL driver's entry in the registry, and what the public API needs of it. This header
// includes none of OpenCL's.

namespace polyglaze::opencl {

inline constexpr const char* api_name = "opencl";

drivers::Driver driver();

/// For `drivers::adopt`: the application's `cl_context`. With a `cl_command_queue`, the result is
/// that queue's device, and all work goes to that queue. Without, it is every device of the
/// context. The adapters retain the handles. One that is null or of the wrong type raises
/// `invalid_argument`.
struct ExternalContext {
    void* context = nullptr;
    std::optional<void*> queue;
};

/// Returns the handles of an open device, or nothing if it is not an OpenCL device.
std::optional<OpenClHandles> share_handles(hal::Device& device);

}  // namespace polyglaze::opencl
