#pragma once

#include <cstring>
#include <set>
#include <vector>

#include "dispatch/info_value.hpp"
#include "dispatch/object.hpp"
#include "drivers/opencl/device.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::icd {

using RealDevices = std::vector<runtime::DevicePtr>;

/// One real device, or a virtual one that stands for several. Immutable.
class Device : public Object<Device, cl_device_id, CL_INVALID_DEVICE> {
public:
    explicit Device(const runtime::DevicePtr& real) : Device({real}, {real}, false) {}

    /// The device's work goes to its `members`, the best of which is first. It reports the limits
    /// that all the `peers` have in common. The peers include the members.
    Device(RealDevices members, RealDevices peers, bool is_virtual = true);

    const RealDevices& members() const { return members_; }
    bool is_virtual() const { return is_virtual_; }

    /// The member's extensions that this device does not report, because a peer lacks them.
    std::vector<std::string> extensions_lacking(const runtime::Device& member) const;

    /// As clGetDeviceInfo.
    InfoValue info(cl_device_info what) const;

    template <class Value>
    Value property(cl_device_info what) const {
        Value value{};
        info(what).copy_to(sizeof value, &value, nullptr);
        return value;
    }

    /// The limits that are checked too often to ask the drivers each time.
    struct Limits {
        std::uint64_t max_allocation = 0;
        std::uint64_t alignment = 0;  ///< Of a sub-buffer, in bytes.
        std::uint64_t max_group_size = 0;
        std::array<std::size_t, 3> max_group_shape{};
    };
    const Limits& limits() const { return limits_; }

private:
    InfoValue own_info(cl_device_info what) const;
    std::string extensions() const;

    RealDevices members_;
    RealDevices peers_;
    bool is_virtual_;
    std::set<std::string> shared_extensions_;
    Limits limits_;
};

inline cl_device_id vendor_handle_of(const runtime::Device& real) {
    return static_cast<cl_device_id>(real.native_handle());
}

/// Opens the device on first use.
inline opencl::Device& driver_of(runtime::Device& real) {
    return static_cast<opencl::Device&>(real.driver());
}

inline InfoValue handles_of(std::span<const Device* const> devices) {
    std::vector<cl_device_id> handles;
    std::ranges::transform(devices, std::back_inserter(handles), &Device::handle);
    return InfoValue::array<cl_device_id>(handles);
}

}  // namespace polyglaze::icd
