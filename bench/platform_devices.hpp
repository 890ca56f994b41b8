// Finds the devices that platform_bench compares, through the system's OpenCL loader.

#pragma once

#include <string>
#include <vector>

#include "raw_opencl.hpp"

namespace bench {

struct OurPlatform {
    cl_platform_id id = nullptr;
    cl_device_id virtual_device = nullptr;
    std::vector<cl_device_id> real_devices;
};

OurPlatform find_our_platform();

/// Returns the same device on its vendor's own platform.
cl_device_id vendors_own(cl_device_id ours);

/// Returns SOCL's devices, or none if SOCL is not installed. After this call SOCL keeps a core
/// busy.
std::vector<cl_device_id> devices_of_socl();

std::string name_of(cl_device_id device);

Owned<cl_context> make_context(cl_device_id device);

}  // namespace bench
