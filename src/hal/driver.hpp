#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/trace.hpp"
#include "polyglaze/device_info.hpp"

// What a driver implements. Drivers check nothing and remember nothing: arguments are valid, and
// memory outlives the work that uses it, because the runtime sees to both. Every function may be
// called from any thread, and reports failure by raising `Error`.

namespace polyglaze::hal {

/// The end of one piece of queued work.
class Fence {
public:
    virtual ~Fence() = default;

    /// Raises an error if the work failed.
    virtual void wait() = 0;

    /// Whether `wait` would end at once. Never raises.
    virtual bool finished() = 0;

    /// Waits, then tells when the device did the work, on the host's clock.
    virtual base::Interval timing() = 0;
};

using FencePtr = std::shared_ptr<Fence>;

/// Fences of the same device that must finish before a piece of work starts.
using After = std::span<const FencePtr>;

/// A linear buffer.
class Memory {
public:
    virtual ~Memory() = default;

    /// Null for memory that only the device can address.
    virtual std::byte* host_address() { return nullptr; }
};

/// Rows of bytes to transfer. The host's pointer addresses the first of them.
struct Region {
    std::uint64_t offset = 0;  ///< Of the first row, in device memory.
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 1;
    std::uint64_t device_pitch = 0;
    std::uint64_t host_pitch = 0;
};

struct ProgramSource {
    std::string text;
    std::string entry_point;
    std::string options;
};

/// One built kernel.
class Program {
public:
    virtual ~Program() = default;

    /// What `Device::load` takes. Empty if the driver gives none.
    virtual std::string binary() = 0;
};

/// A buffer, or the bytes of a value. The bytes are copied by the launch.
using Argument = std::variant<Memory*, std::span<const std::byte>>;

struct Grid {
    std::array<std::uint64_t, 3> groups{1, 1, 1};
    std::array<std::uint32_t, 3> group_size{1, 1, 1};
};

/// An open device. Uploads, downloads and kernels are asynchronous and may overlap; only `after`
/// orders them.
class Device {
public:
    virtual ~Device() = default;

    virtual std::unique_ptr<Memory> allocate(std::uint64_t bytes) = 0;

    /// Host memory that this device transfers to and from at full speed.
    virtual std::unique_ptr<Memory> allocate_pinned(std::uint64_t bytes) = 0;

    virtual std::unique_ptr<Program> build(const ProgramSource& source) = 0;
    virtual std::unique_ptr<Program> load(std::string_view binary, const std::string& entry_point,
                                          const std::string& options) = 0;

    virtual FencePtr upload(Memory& to, const std::byte* from, const Region& region,
                            After after) = 0;
    virtual FencePtr download(std::byte* to, Memory& from, const Region& region, After after) = 0;
    virtual FencePtr launch(Program& program, std::span<const Argument> arguments, const Grid& grid,
                            After after) = 0;
};

/// A device that has been found, but not opened.
struct Adapter {
    DeviceInfo info;  ///< The runtime gives it its id.
    std::function<std::unique_ptr<Device>()> open;
};

struct Discovery {
    std::vector<Adapter> adapters;
    std::vector<UnusableDriver> unusable;
};

}  // namespace polyglaze::hal
