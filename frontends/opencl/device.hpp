#pragma once

#include <cstring>
#include <list>
#include <vector>

#include "answer.hpp"
#include "drivers/opencl/device.hpp"
#include "object.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::icd {

using RealDevices = std::vector<runtime::DevicePtr>;

/// One real device, or a virtual one that stands for several. Immutable.
class Device : public Object<Device, cl_device_id, CL_INVALID_DEVICE> {
public:
    explicit Device(const runtime::DevicePtr& real) : Device({real}, {real}, false) {}

    /// Its work goes to the `members`, the best of which is first. It reports what all the `peers`
    /// have in common, the members among them.
    Device(RealDevices members, RealDevices peers, bool is_virtual = true);

    const RealDevices& members() const { return members_; }
    bool is_virtual() const { return is_virtual_; }

    /// As clGetDeviceInfo.
    Answer answer(cl_device_info what) const;

    template <class Value>
    Value property(cl_device_info what) const {
        Value value{};
        answer(what).deliver(sizeof value, &value, nullptr);
        return value;
    }

    /// Those that are checked too often to ask the drivers each time.
    struct Limits {
        std::uint64_t max_allocation = 0;
        std::uint64_t alignment = 0;  ///< Of a sub-buffer, in bytes.
        std::uint64_t max_group_size = 0;
        std::array<std::size_t, 3> max_group_shape{};
    };
    const Limits& limits() const { return limits_; }

private:
    Answer own_answer(cl_device_info what) const;
    std::string extensions() const;

    RealDevices members_;
    RealDevices peers_;
    bool is_virtual_;
    Limits limits_;
    /// The application's objects are in their contexts, so not even a lost one may be replaced.
    std::list<runtime::Device::Use> uses_;
};

inline cl_device_id vendor_handle_of(const runtime::Device& real) {
    return static_cast<cl_device_id>(real.native_handle());
}

/// Opens it on first use.
inline opencl::Device& driver_of(runtime::Device& real) {
    return static_cast<opencl::Device&>(real.driver());
}

inline Answer handles_of(std::span<const Device* const> devices) {
    std::vector<cl_device_id> handles;
    std::ranges::transform(devices, std::back_inserter(handles), &Device::handle);
    return Answer::array<cl_device_id>(handles);
}

}  // namespace polyglaze::icd
