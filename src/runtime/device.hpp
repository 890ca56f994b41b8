#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <string_view>

#include "hal/driver.hpp"
#include "runtime/memory_pool.hpp"
#include "runtime/weak_list.hpp"

namespace polyglaze::runtime {

/// Holds something that a device's driver made, and lets go of it when the device closes.
class Resident {
public:
    virtual ~Resident() = default;

    /// `why` is the error for whoever needs what is gone.
    virtual void evict(const Device& device, const std::exception_ptr& why) = 0;
};

/// One device with its memory pools. It opens when it is needed, also after it was closed. Safe
/// from any thread.
class Device {
public:
    /// Keeps a device from being closed. One that its driver has lost is first started afresh.
    class Use {
    public:
        explicit Use(Device& device);
        ~Use();

        Use(const Use&) = delete;
        Use& operator=(const Use&) = delete;

    private:
        Device& device_;
    };

    enum class Closing { release, loss };

    explicit Device(hal::Adapter adapter);
    ~Device();

    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    const hal::Description& info() const { return adapter_.info; }

    /// Unique in the process, unlike an address, and new after each closing.
    std::uint64_t serial() const { return serial_; }

    /// Opens the device on first use: a context can take a quarter of a second.
    hal::Device& driver();

    MemoryPool& device_memory() { return device_memory_; }
    MemoryPool& pinned_memory() { return pinned_memory_; }

    void admit(const std::shared_ptr<Resident>& resident) { residents_.add(resident); }

    /// Evicts the residents, empties the pools and drops the driver's device. Raises
    /// `invalid_argument` during a `Use`.
    void close(Closing closing);

    /// Notes that `fence` was queued on this device, for the trace's track called `engine`.
    QueuedWork queued(hal::FencePtr fence, std::string_view engine, std::string_view name);

    /// Waits for the work that has been queued on any device so far, but not past `deadline`.
    static void finish_all(base::Clock::time_point deadline);

private:
    std::unique_ptr<hal::Memory> allocate(const Allocation::Shape& shape);
    bool is_lost();
    bool can_release();
    void close_unused(Closing closing);
    void evict_residents(Closing closing);

    hal::Adapter adapter_;
    std::atomic<std::uint64_t> serial_;
    std::mutex users_mutex_;
    std::size_t users_ = 0;
    std::mutex opening_;
    std::unique_ptr<hal::Device> driver_;
    WeakList<Resident> residents_;
    MemoryPool device_memory_;
    MemoryPool pinned_memory_;
};

using DevicePtr = std::shared_ptr<Device>;

}  // namespace polyglaze::runtime
