#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "hal/driver.hpp"
#include "runtime/memory_pool.hpp"

namespace polyglaze::runtime {

/// One device with its memory pools. Safe from any thread.
class Device {
public:
    explicit Device(hal::Adapter adapter);

    const DeviceInfo& info() const { return adapter_.info; }

    /// Unique in the process, unlike an address.
    std::uint64_t serial() const { return serial_; }

    /// Opens the device on first use: a context can take a quarter of a second.
    hal::Device& driver();

    MemoryPool& device_memory() { return device_memory_; }
    MemoryPool& pinned_memory() { return pinned_memory_; }

    /// Notes that `fence` was queued on this device, for the trace's track called `engine`.
    QueuedWork queued(hal::FencePtr fence, std::string_view engine, std::string_view name);

    /// Waits for the work that has been queued so far, but not past `deadline`.
    void finish(base::Clock::time_point deadline);

private:
    hal::Adapter adapter_;
    std::uint64_t serial_;
    std::mutex opening_;
    std::unique_ptr<hal::Device> driver_;
    // Allocations keep the fence of unfinished work alive, or that of work which follows it.
    std::mutex fences_mutex_;
    std::vector<std::weak_ptr<hal::Fence>> fences_;
    MemoryPool device_memory_;
    MemoryPool pinned_memory_;
};

using DevicePtr = std::shared_ptr<Device>;

}  // namespace polyglaze::runtime
