#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "runtime/devices/device.hpp"
#include "runtime/memory/rectangle.hpp"

// Transfers between the host and a device.
//
// A GPU reaches the full speed of its bus only with pinned host memory, so data goes through a
// staging block from the device's pool. The device's worker threads fill or drain some blocks while
// the device transfers others. Each transfer is recorded in its block, so the block can go back to
// the pool at once: its next user waits for that transfer.
//
// A `Buffer` whose host copy is pinned, such as a tile of a render, is one such block.
// `StagedTransfer` cuts a larger transfer into blocks, for memory that no `Buffer` manages.

namespace polyglaze::runtime {

class Scheduler;

enum class Direction { upload, download };

/// One transfer for a device to queue.
struct Transfer {
    Direction direction = Direction::upload;
    hal::Memory& on_device;
    hal::Region region;
    hal::After after{};
};

/// Queues a transfer whose first byte on the host is at `first`. The caller keeps that memory alive
/// until the work has ended.
QueuedWork queue_transfer(Device& device, const Transfer& transfer, std::byte* first);

/// Queues a transfer that starts at `bytes.begin` of a block of host memory, and records in the
/// block that the device uses `bytes`.
QueuedWork queue_transfer(Device& device, const Transfer& transfer, Allocation& block,
                          const Range& bytes);

/// Moves rectangles between the caller's memory and linear device memory. The device must run its
/// commands in order, since nothing else orders these transfers among them.
///
/// In both directions a rectangle's `to` is the device's side, and its `from` is the caller's. Both
/// functions return once they are done with the caller's memory.
struct StagedTransfer {
    /// Copies a rectangle from the caller's memory into `staging`, or back. Its `to` is the side of
    /// `staging`. With `is_bulk`, the whole transfer is too large for the CPU's cache. Several
    /// threads call this at once.
    using HostCopy = std::function<void(std::byte* staging, const Rectangle&, bool is_bulk)>;

    void upload(std::span<const Rectangle> rectangles) const;
    void download(std::span<const Rectangle> rectangles) const;

    Scheduler& scheduler;
    const DevicePtr& device;
    hal::Memory& on_device;
    std::size_t element_size = 1;  ///< On the device.
    HostCopy host_copy;

    /// The caller's memory, if its elements are the same as the device's. Then staging is skipped
    /// where it would gain nothing.
    std::byte* same_elements = nullptr;

    /// Is told of each transfer that is queued, on any thread.
    std::function<void(const hal::FencePtr&)> on_queued;
};

}  // namespace polyglaze::runtime
