#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <string_view>

#include "hal/driver.hpp"
#include "runtime/devices/weak_list.hpp"
#include "runtime/memory/memory_pool.hpp"
#include "runtime/placement/load.hpp"

namespace polyglaze::runtime {

/// Holds something that a device's driver made, and lets go of it when the device closes.
class Evictable {
public:
    virtual ~Evictable() = default;

    /// `why` is the error for whoever needs what is gone.
    virtual void evict(const Device& device, const std::exception_ptr& why) = 0;

    /// When its memory on the device was last used, if it could do without that memory just now.
    virtual std::optional<std::uint64_t> idle_since(const Device& /*device*/) { return {}; }

    /// Moves what only the device holds to the host, and lets go of the device's memory. Returns
    /// false if it cannot just now.
    virtual bool retreat(const Device& /*device*/) { return false; }

    /// Before an orderly closing: its chance to copy what only the device holds.
    virtual void rescue(const Device& /*device*/) {}
};

/// One device with its memory pools. It opens when it is needed, also after it was closed. Safe
/// from any thread.
class Device : public std::enable_shared_from_this<Device> {
public:
    /// Keeps a device from being closed. One that its driver has lost is first started afresh.
    class Use {
    public:
        /// Closing refuses to interrupt a render, and waits for a task.
        enum class By { render, task };

        explicit Use(Device& device, By user = By::render);
        ~Use();

        Use(const Use&) = delete;
        Use& operator=(const Use&) = delete;

    private:
        Device& device_;
        By user_;
    };

    enum class Closing { release, loss };

    explicit Device(hal::Adapter adapter);
    ~Device();

    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    const hal::Description& info() const { return adapter_.info; }
    const std::string& source() const { return adapter_.source; }
    void* native_handle() const { return adapter_.native_handle; }

    /// Another device on the same hardware, which opens and closes by itself.
    std::shared_ptr<Device> duplicate() const { return std::make_shared<Device>(adapter_); }

    /// Unique in the process, unlike an address, and new after each closing.
    std::uint64_t serial() const { return serial_; }

    /// Opens the device on first use: a context can take a quarter of a second.
    hal::Device& driver();

    MemoryPool& device_memory() { return device_memory_; }
    MemoryPool& pinned_memory() { return pinned_memory_; }

    /// Device memory. To stay within the limit, it first has the longest idle buffers retreat.
    MemoryPool::Lease take_memory(const Allocation::Shape& shape);

    /// 0 stands for the default, which leaves a little to others.
    void set_memory_limit(std::uint64_t bytes);

    /// After the driver ran out of memory: frees the idle blocks, or else has one buffer retreat.
    /// Returns false if nothing is left to free.
    bool relieve();

    /// After some of its work has failed: finds out whether it is lost.
    void examine();

    Load& load() { return load_; }

    void admit(const std::shared_ptr<Evictable>& resident) { residents_.add(resident); }

    /// Evicts the residents, empties the pools and drops the driver's device. Raises
    /// `invalid_argument` during a render.
    void close(Closing closing);

    /// For messages, such as "opencl:1 (Radeon)".
    std::string title() const;
    /// The name of one of its tracks in a trace.
    std::string track(std::string_view engine) const;

    /// Notes that `fence` was queued on this device, for the trace's track called `engine`.
    QueuedWork queued(hal::FencePtr fence, std::string_view engine, std::string_view name);

    /// Waits for the work that has been queued on any device so far, but not past `deadline`.
    static void finish_all(base::Clock::time_point deadline);

private:
    std::unique_ptr<hal::Memory> allocate(const Allocation::Shape& shape);
    bool have_one_retreat();
    bool is_lost() const;
    bool can_release();
    void close_unused(Closing closing);
    void evict_residents(Closing closing);

    hal::Adapter adapter_;
    std::atomic<std::uint64_t> serial_;
    std::mutex users_mutex_;
    std::condition_variable use_ended_;
    std::size_t renders_ = 0;
    std::size_t tasks_ = 0;
    Load load_;
    std::mutex opening_;
    std::unique_ptr<hal::Device> driver_;
    std::atomic<hal::Device*> open_driver_ = nullptr;  // The same, to read without the lock.
    WeakList<Evictable> residents_;
    MemoryPool device_memory_;
    MemoryPool pinned_memory_;
};

using DevicePtr = std::shared_ptr<Device>;

/// How fast a device's kind of hardware can be expected to be: 0 for a discrete GPU, then an
/// integrated one, an accelerator, and 3 for a CPU.
int speed_rank(const DeviceInfo& device);

}  // namespace polyglaze::runtime
