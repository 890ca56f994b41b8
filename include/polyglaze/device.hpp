#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "polyglaze/device_info.hpp"
#include "polyglaze/export.hpp"
#include "polyglaze/probing.hpp"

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
    /// "accelerator") or part of a name in any case. "auto" gives what it does in `select`.
    /// Raises `no_device` if none matches.
    static Device find(std::string_view selector);

    /// The devices of a selection: "all", or selectors separated by commas. Work that is given what
    /// "all" selects uses each piece of hardware once, though several APIs may offer it. Work that
    /// is given what "auto" selects moves on to the next best device if that one cannot do it.
    static std::vector<Device> select(std::string_view selection);

    /// For the drivers that have yet to be loaded, so call it first. POLYGLAZE_PROBE is the
    /// default.
    static void set_probing(Probing probing) noexcept;

    const DeviceInfo& info() const noexcept;

    /// The most memory that Polyglaze keeps there, or 0 for seven eighths of the device's. Beyond
    /// it the longest idle buffers move to the host. What one launch needs at once may exceed it.
    void set_memory_limit(std::uint64_t bytes) const;

    /// Frees all that Polyglaze made on the device: memory, programs, queues and its own context.
    /// Surfaces are detached, and images that only the device held become `device_lost` errors.
    /// Buffers and textures move to the host.
    /// The next render opens it again. Raises `invalid_argument` while a render is using it.
    void release() const;

    /// The same for an adopted GL context that was destroyed or reset. It makes no GL call, and no
    /// name from that context is used or deleted again. The next render works in the context that
    /// is current then, which must be of the same kind.
    void report_lost() const;

    bool operator==(const Device& other) const noexcept { return device_ == other.device_; }

private:
    friend struct Internals;

    enum class Chosen { by_name, with_all, automatically };

    explicit Device(std::shared_ptr<runtime::Device> device, Chosen chosen = Chosen::by_name);

    std::shared_ptr<runtime::Device> device_;
    Chosen chosen_;
};

}  // namespace polyglaze
