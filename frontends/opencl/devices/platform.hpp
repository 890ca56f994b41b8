#pragma once

#include <deque>

#include "devices/device.hpp"

namespace polyglaze::icd {

inline constexpr const char* platform_extensions = "cl_khr_icd cl_polyglaze_scheduling";

std::string platform_version();

/// The one `cl_platform_id`, which owns the devices.
class Platform : public Object<Platform, cl_platform_id, CL_INVALID_PLATFORM> {
public:
    /// Raises `CL_DEVICE_NOT_FOUND` if there are none. The first call loads the vendors' drivers.
    std::vector<const Device*> devices_of_type(cl_device_type type);

    /// The device whose only member is `real`.
    const Device& device_for(const runtime::DevicePtr& real) const;

private:
    void find_devices();

    std::once_flag found_;
    std::deque<Device> devices_;  // The virtual device is first.
};

Platform& platform();

}  // namespace polyglaze::icd
