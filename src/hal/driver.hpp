#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/trace.hpp"
#include "hal/description.hpp"
#include "polyglaze/kernel_parameter.hpp"
#include "polyglaze/native.hpp"

// What a driver implements. Drivers check nothing and remember nothing: arguments are valid, and
// memory outlives the work that uses it, because the runtime sees to both. Every function may be
// called from any thread unless the description says otherwise, and reports failure by raising
// `Error`. Fences, memory and programs may be destroyed on any thread, also after their device.

namespace polyglaze::hal {

/// The end of one piece of queued work.
class Fence {
public:
    virtual ~Fence() = default;

    /// Raises an error if the work failed.
    virtual void wait() = 0;

    /// Waits, but not past `deadline`. Never raises.
    virtual void wait_until(base::Clock::time_point deadline);

    /// Whether the work is known to have ended. Never raises, and costs little.
    virtual bool finished() = 0;

    /// Whether `finished` comes true even if nobody waits.
    virtual bool finishes_unasked() const { return false; }

    /// Whether `earlier`, of the same device, is sure to end first.
    virtual bool follows(const Fence& /*earlier*/) const { return false; }

    /// Waits, then tells when the device did the work, on the host's clock.
    virtual base::Interval timing() = 0;
};

using FencePtr = std::shared_ptr<Fence>;

/// Fences of the same device that must finish before a piece of work starts.
using After = std::span<const FencePtr>;

/// A linear buffer or a texture.
class Memory {
public:
    virtual ~Memory() = default;

    /// Null for memory that only the device can address.
    virtual std::byte* host_address() { return nullptr; }

    /// Whether it may be destroyed before the work that uses it has ended.
    virtual bool lingers_for_its_work() const { return false; }

    /// Whether kernels may write it, or else read it. Only the application's memory can forbid
    /// that.
    virtual bool allows(bool /*writing*/) const { return true; }

    /// Leaves the API's object to the application, so that it outlives this.
    virtual void disown() {}

    /// As in `NativeView`.
    virtual std::uintptr_t native_handle() const { return 0; }

    /// The same for any two of the application's objects that share their storage just now.
    virtual std::uintptr_t underlying_object() const { return native_handle(); }
};

/// Rows of bytes to transfer. The host's pointer addresses the first of them. A texture counts as
/// its texels, tightly packed.
struct Region {
    std::uint64_t offset = 0;  ///< Of the first row, in device memory.
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 1;
    std::uint64_t device_pitch = 0;
    std::uint64_t host_pitch = 0;
};

/// Rows of bytes to copy from one buffer to another. Within one buffer there is just one row.
struct RowCopy {
    struct Side {
        std::uint64_t offset = 0;
        std::uint64_t pitch = 0;
    };

    Side to;
    Side from;
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 1;
};

struct ProgramSource {
    std::string text;
    std::string entry_point;
    std::string options;
    bool draws = false;  ///< Whether it is a fragment shader.

    /// Whether a user wrote it. Its arguments then follow `Program::reflect`.
    bool is_native = false;
};

struct Reflection {
    std::vector<KernelParameter> parameters;
    std::array<std::uint32_t, 3> group_size{};  ///< Zeros if the launch may choose.
    std::uint64_t shared_bytes = 0;             ///< Without those that arguments ask for.
};

/// One built kernel.
class Program {
public:
    virtual ~Program() = default;

    /// What `Device::load` takes. Empty if the driver gives none.
    virtual std::string binary() = 0;

    /// For a native source. A program that was loaded from a binary may know less.
    virtual Reflection reflect() { return {}; }
};

/// A native kernel's buffer with the size that it is to see, or its texture with a sampler.
struct Binding {
    Memory* memory = nullptr;
    std::uint64_t bytes = 0;
    Sampler sampler;
};

/// The bytes of a value are copied by the launch.
using Argument = std::variant<Memory*, std::span<const std::byte>, Binding, Sampler, LocalMemory>;

struct Grid {
    std::array<std::uint64_t, 3> groups{1, 1, 1};

    /// With zeros `groups` counts invocations, and an OpenCL driver chooses.
    std::array<std::uint32_t, 3> group_size{1, 1, 1};

    bool timed = false;  ///< If not, the fence's timing may be only that of queueing the work.

    /// Whether a transfer or the host will soon wait for just this launch. If not, the driver may
    /// put off starting it, and its fence may end only with later launches.
    bool awaited = true;

    // For native OpenCL kernels.
    std::array<std::uint64_t, 3> first_group{};
    std::array<std::uint64_t, 3> id_offset{};  ///< Added to every invocation's global id.
    std::uint32_t dimensions = 3;
};

/// The texels that a fragment shader runs for.
struct Viewport {
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t width = 0;
    std::int64_t height = 0;
    bool timed = false;  ///< As in `Grid`.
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
    virtual FencePtr copy(Memory& to, Memory& from, const RowCopy& rows, After after) = 0;
    virtual FencePtr launch(Program& program, std::span<const Argument> arguments, const Grid& grid,
                            After after) = 0;

    // For a device with textures. These, `wrap` and `share` raise `unsupported` unless overridden.

    virtual std::unique_ptr<Memory> allocate_texture(const Texture& texture);
    virtual FencePtr draw(Program& program, std::span<const Argument> arguments,
                          std::span<Memory* const> targets, const Viewport& viewport, After after);

    /// The application's object, which is never deleted. Raises `invalid_argument` unless it is
    /// this device's and holds the view; in a buffer, that ends after `bytes`.
    virtual std::unique_ptr<Memory> wrap(const NativeView& view, std::uint64_t bytes);

    /// A buffer that is those bytes of the host's. After kernels have written it, it must still be
    /// downloaded to them, which costs nothing.
    virtual std::unique_ptr<Memory> share(std::span<std::byte> bytes);

    virtual std::optional<OpenClHandles> opencl_handles() { return std::nullopt; }

    /// Whether it has failed for good, so that only opening it again can help.
    virtual bool lost() const { return false; }

    /// Brings `lost` up to date, for an API that does not tell by itself. Never raises.
    virtual void examine() {}

    /// Raises the error that any other call would, on a thread that cannot use the device.
    virtual void require_usable() {}

    /// Frees what its destructor cannot. It comes last, and not for a device that was lost.
    virtual void close() {}
};

/// A device that has been found, but not opened.
struct Adapter {
    Description info;  ///< The runtime gives it its id.
    std::function<std::unique_ptr<Device>()> open;
    /// Where a driver loads several vendors' libraries: what names the one that has this device.
    std::string source = {};
    void* native_handle = nullptr;  ///< What its API calls it, where that needs no context.
};

struct Discovery {
    std::vector<Adapter> adapters;
    std::vector<UnusableDriver> unusable;
};

/// Ordinary memory of the host's, aligned for any type that a kernel has.
std::unique_ptr<Memory> allocate_on_heap(std::uint64_t bytes);

/// Memory of the host's that someone else owns.
std::unique_ptr<Memory> borrow(std::byte* address);

}  // namespace polyglaze::hal
