#pragma once

#include <deque>

#include "device.hpp"

namespace polyglaze::icd {

inline constexpr const char* platform_extensions = "cl_khr_icd cl_polyglaze_scheduling";

std::string platform_version();

class Platform : public Object<Platform, cl_platform_id, CL_INVALID_PLATFORM> {
public:
    /// Raises `CL_DEVICE_NOT_FOUND` rather than give none. The first call loads the vendors.
    std::vector<const Device*> devices_of_type(cl_device_type type);

    /// The one that is no more than `real`.
    const Device& device_for(const runtime::DevicePtr& real) const;

private:
    void find_devices();

    std::once_flag found_;
    std::deque<Device> devices_;  // The virtual one is first.
};

Platform& platform();

}  // namespace polyglaze::icd
