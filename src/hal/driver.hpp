#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hal/command.hpp"
#include "hal/command_list.hpp"
#include "hal/description.hpp"
#include "hal/fence.hpp"
#include "hal/memory.hpp"
#include "hal/program.hpp"

// The interface that a driver implements.
//
// A driver neither validates its arguments nor tracks the state of data: the runtime passes only
// valid arguments, and keeps memory alive until the work that uses it has ended. Every function may
// be called from any thread unless the device's description says otherwise, and reports failure by
// raising `Error`. Fences, memory and programs may be destroyed on any thread, also after their
// device.

namespace polyglaze::hal {

/// An open device. Its commands are asynchronous and may overlap; only `after` orders them. Once
/// warm, queueing a command and waiting for its fence should allocate nothing on the heap.
class Device {
public:
    virtual ~Device() = default;

    // What every driver implements.

    virtual std::unique_ptr<Memory> allocate(std::uint64_t bytes) = 0;

    /// Allocates host memory that this device transfers to and from at full speed.
    virtual std::unique_ptr<Memory> allocate_pinned(std::uint64_t bytes) = 0;

    virtual std::unique_ptr<Program> build(const ProgramSource& source) = 0;

    virtual FencePtr upload(Memory& to, const std::byte* from, const Region& region,
                            After after) = 0;
    virtual FencePtr download(std::byte* to, Memory& from, const Region& region, After after) = 0;
    virtual FencePtr copy(Memory& to, Memory& from, const RowCopy& rows, After after) = 0;
    virtual FencePtr launch(Program& program, std::span<const Argument> arguments, const Grid& grid,
                            After after) = 0;

    /// Records at least one command. The default list replays them through the functions above.
    virtual std::unique_ptr<CommandList> record(std::vector<Command> commands);

    // Optional features. Unless a driver overrides them, they raise `unsupported` and name what the
    // device lacks.

    virtual std::unique_ptr<Memory> allocate_texture(const Texture& texture);
    virtual FencePtr draw(Program& program, std::span<const Argument> arguments,
                          std::span<Memory* const> targets, const Viewport& viewport, After after);

    /// Tells how kernels would reach the application's objects of that kind. Raises
    /// `invalid_argument` if the application can have no such object on this device.
    virtual ObjectType type_of(NativeKind kind) const;

    /// Makes somebody else's memory usable here, without copying it and without ever deleting it.
    /// Raises `invalid_argument` if the object is another device's, or too small.
    virtual std::unique_ptr<Memory> import_memory(const ExternalMemory& memory);

    /// Returns a fence that ends with the external one, so that commands can follow foreign work
    /// without blocking the host. The caller may release the handle when this returns.
    virtual FencePtr import_fence(const ExternalFence& fence);

    /// Returns a handle that is signaled once `fence` has ended.
    virtual ExternalFence export_fence(Fence& fence, ExternalFence::Kind kind);

    /// Whether `copy_from_peer` works for that other device.
    virtual bool can_copy_from(const Device& /*peer*/) const { return false; }

    /// Copies from another device's buffer without passing through the host. `after` may hold
    /// fences of both devices, and the result is this device's.
    virtual FencePtr copy_from_peer(Memory& to, Device& peer, Memory& from, const RowCopy& rows,
                                    After after);

    // Failure and shutdown.

    /// Whether the device has failed for good, so that only opening it again can help.
    virtual bool lost() const { return false; }

    /// Brings `lost` up to date after an error, if the API does not report a loss. Never raises.
    virtual void check_for_loss() {}

    /// On a thread that cannot use the device, raises the error that any other call would.
    virtual void require_usable() {}

    /// Frees what the destructor cannot. It is the last call, and is skipped for a lost device.
    virtual void close() {}
};

/// A device that has been found, but not opened.
struct Adapter {
    Description info;  ///< The runtime fills in its id.
    std::function<std::unique_ptr<Device>()> open;

    /// For a driver that loads the libraries of several vendors: names the one with this device.
    std::string source = {};

    /// The API's handle of the device, if it has one that needs no context.
    void* native_handle = nullptr;
};

/// What a driver found: its devices, and the vendors or devices that it had to leave out.
struct Discovery {
    std::vector<Adapter> adapters;
    std::vector<UnusableDriver> unusable;
};

}  // namespace polyglaze::hal
