#pragma once

#include <string>
#include <vector>

#include "raw_opencl.hpp"

// Devices, as a program finds them through the system's OpenCL loader.

namespace bench {

struct OurPlatform {
    cl_platform_id id = nullptr;
    cl_device_id virtual_device = nullptr;
    std::vector<cl_device_id> real_devices;
};

OurPlatform find_our_platform();

/// The same device on its vendor's own platform.
cl_device_id vendors_own(cl_device_id ours);

/// None if it is not installed. From this call on, SOCL spins a core.
std::vector<cl_device_id> devices_of_socl();

std::string name_of(cl_device_id device);

Owned<cl_context> make_context(cl_device_id device);

}  // namespace bench
