#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "polyglaze/device_info.hpp"
#include "polyglaze/export.hpp"

namespace polyglaze {

namespace runtime {
class Device;
}

/// A handle to one device. Copies are cheap and name the same device; any thread may use them.
/// Drivers are loaded by the first call that needs them, and a device opens when it first works.
class POLYGLAZE_API Device {
public:
    /// Every usable device, the preferred one first: discrete GPUs, integrated GPUs,
    /// accelerators, then CPUs.
    static std::vector<Device> all();

    /// The drivers that give no device, each with its reason.
    static std::vector<UnusableDriver> unusable_drivers();

    /// The first device that matches an id ("opencl:1"), an API ("opencl"), a kind ("gpu", "cpu",
    /// "accelerator") or part of a name in any case. "auto" matches all. Raises `no_device` if
    /// none does.
    static Device find(std::string_view selector);

    /// The devices of a selection: "all", or selectors separated by commas.
    static std::vector<Device> select(std::string_view selection);

    const DeviceInfo& info() const noexcept;

    bool operator==(const Device& other) const noexcept = default;

private:
    friend struct Internals;
    explicit Device(std::shared_ptr<runtime::Device> device);

    std::shared_ptr<runtime::Device> device_;
};

}  // namespace polyglaze
