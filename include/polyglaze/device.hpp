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
/// Drivers are loaded by the first call that needs them, and a device is opened when it is first
/// given work.
class POLYGLAZE_API Device {
public:
    /// Every usable device, the preferred one first: discrete GPUs, integrated GPUs,
    /// accelerators, then CPUs. Among equals native comes first, then OpenCL, gl-compute and
    /// gl-fragment.
    static std::vector<Device> all();

    /// The drivers that offer no usable device, each with the reason.
    static std::vector<UnusableDriver> unusable_drivers();

    /// The first device that matches an id ("opencl:1"), an API ("opencl"), a kind ("gpu", "cpu",
    /// "accelerator") or part of a name (ignoring case). "auto" means the same as in `select`.
    /// Raises `no_device` if none matches.
    static Device find(std::string_view selector);

    /// The devices of a selection: "all", "auto", or selectors separated by commas. With the result
    /// of "all", work uses each piece of hardware once, even if several APIs offer it. With the
    /// result of "auto", work falls back to the next best device if the best one cannot do it.
    static std::vector<Device> select(std::string_view selection);

    /// Sets when drivers are probed. This affects only drivers that are not loaded yet, so call it
    /// first. The default comes from POLYGLAZE_PROBE.
    static void set_probing(Probing probing) noexcept;

    /// Sets how many threads the native device uses for one launch, the calling thread included. 0
    /// restores the default: POLYGLAZE_THREADS, or else the cores that the process may use.
    static void set_threads(unsigned count);

    const DeviceInfo& info() const noexcept;

    /// Limits the memory that Polyglaze keeps on the device; 0 means seven eighths of the device's
    /// memory. Beyond the limit, the least recently used buffers move to the host. A single launch
    /// may still exceed it.
    void set_memory_limit(std::uint64_t bytes) const;

    /// Frees all that Polyglaze created on the device: memory, programs, queues and its own
    /// context. Surfaces are detached, and buffers and textures move to the host. Using an image
    /// that only this device held then raises `device_lost`. The next render opens the device
    /// again. Raises `invalid_argument` while a render is using the device.
    void release() const;

    /// Like `release`, for an adopted GL context that was destroyed or reset. It makes no GL call,
    /// and never uses or deletes an object of that context again. The next render uses the context
    /// that is current then, which must be of the same kind.
    void report_lost() const;

    bool operator==(const Device& other) const noexcept { return device_ == other.device_; }

private:
    friend struct Internals;

    /// `by_hardware` is for a selector that names no API, such as "gpu" or a part of a card's name.
    enum class Chosen { by_name, by_hardware, with_all, automatically };

    explicit Device(std::shared_ptr<runtime::Device> device, Chosen chosen = Chosen::by_name);

    std::shared_ptr<runtime::Device> device_;
    Chosen chosen_;
};

}  // namespace polyglaze
