#pragma once

#include "drivers/opencl/api.hpp"
#include "drivers/opencl/driver.hpp"
#include "hal/description.hpp"

// Queries about platforms and devices, and the description that is made from them.

namespace polyglaze::opencl {

std::string platform_text(cl_platform_id platform, cl_platform_info property);

/// Calls a clGet...IDs function. `none` is the status with which it says that there are no ids.
template <class Id, class Function, class... Args>
std::vector<Id> list_ids(std::string_view call, cl_int none, Function function, Args... args) {
    cl_uint count = 0;
    const cl_int status = function(args..., 0, nullptr, &count);
    if (status == none || (status == CL_SUCCESS && count == 0)) {
        return {};
    }
    check(status, call);
    std::vector<Id> ids(count);
    check(function(args..., count, ids.data(), nullptr), call);
    return ids;
}

std::vector<cl_device_id> devices_of(cl_platform_id platform);

std::string platform_name_of(cl_device_id device);

bool is_pocl(cl_device_id device);

DeviceKind kind_of(cl_device_id device);

/// Whether its driver may drop a command, tell so only through the command's event, and go on with
/// the next, as AMD's can. NVIDIA's fails all later work too, and a CPU has no watchdog.
bool may_drop_commands(cl_device_id device);

/// Whether it can build code whose quotients of floats are correctly rounded.
bool has_exact_division(cl_device_id device);

/// See `hal::Description::duplicate_index`.
unsigned duplicate_index(cl_device_id device);

/// Raises `no_device` with the reason if the device cannot be used.
hal::Description describe(cl_device_id device);

}  // namespace polyglaze::opencl
