#pragma once

#include <string_view>
#include <vector>

#include "hal/driver.hpp"
#include "runtime/device.hpp"

namespace polyglaze::runtime {

/// The devices that drivers found, in order of preference, and choosing among them. Immutable.
class DeviceList {
public:
    explicit DeviceList(hal::Discovery discovery);

    const std::vector<DevicePtr>& all() const { return devices_; }
    const std::vector<UnusableDriver>& unusable() const { return unusable_; }

    /// See `polyglaze::Device::find` and `select`.
    DevicePtr find(std::string_view selector) const;
    std::vector<DevicePtr> select(std::string_view selection) const;

private:
    void require_any() const;

    std::vector<DevicePtr> devices_;
    std::vector<UnusableDriver> unusable_;
};

}  // namespace polyglaze::runtime
