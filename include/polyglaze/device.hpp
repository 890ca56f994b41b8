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
    /// accelerators, then CPUs. Among equals OpenCL comes first, then gl-compute, then gl-fragment.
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

    /// Frees all that Polyglaze made on the device: memory, programs, queues and its own context.
    /// Surfaces are detached, and images that only the device held become `device_lost` errors.
    /// The next render opens it again. Raises `invalid_argument` while a render is using it.
    void release() const;

    /// The same for an adopted GL context that was destroyed or reset. It makes no GL call, and no
    /// name from that context is used or deleted again. The next render works in the context that
    /// is current then, which must be of the same kind.
    void report_lost() const;

    bool operator==(const Device& other) const noexcept = default;

private:
    friend struct Internals;
    explicit Device(std::shared_ptr<runtime::Device> device);

    std::shared_ptr<runtime::Device> device_;
};

}  // namespace polyglaze
