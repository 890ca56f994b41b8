#pragma once

#include <chrono>
#include <memory>

#include "runtime/devices/device.hpp"

// Keeps the owner of the application's memory until the queued work on that memory has ended,
// without making anybody wait. Safe from any thread.
//
// An owner's destructor is the application's code, so no lock may be held in these calls. It runs
// in one of them, or on a background thread.

namespace polyglaze::runtime {

/// External memory that no task will use again.
struct RetiredMemory {
    DevicePtr device;
    std::shared_ptr<void> owner;  ///< Declared before the allocation, so that it outlives that.
    MemoryPool::Lease allocation;
};

/// Destroys the memory now if its work has ended, and otherwise soon after it has.
void release_after_work(RetiredMemory memory) noexcept;

/// Waits for the work on a device's retired memory, and destroys that memory.
void finish_releases_on(const Device& device);

/// Waits until all retired memory has been destroyed, but not past `deadline`.
void finish_releases(std::chrono::steady_clock::time_point deadline);

}  // namespace polyglaze::runtime
