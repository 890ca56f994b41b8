#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <string_view>

#include "hal/driver.hpp"
#include "os/fork_guard.hpp"
#include "os/forks.hpp"
#include "runtime/devices/weak_list.hpp"
#include "runtime/memory/memory_pool.hpp"
#include "runtime/placement/load.hpp"

// A device as the runtime sees it: a driver's device that opens on demand, with its memory pools.

namespace polyglaze::runtime {

/// An object that holds memory or a program of a device, and can be made to give that up.
class Evictable {
public:
    virtual ~Evictable() = default;

    /// Frees all that the object holds of a device that is closing. `why` is the error for whoever
    /// needs what is lost by that.
    virtual void discard(const Device& device, const std::exception_ptr& why) = 0;

    /// If the object could give up its memory on the device now, tells when it last used it.
    virtual std::optional<std::uint64_t> idle_since(const Device& /*device*/) { return {}; }

    /// Moves what only the device holds to the host, and frees the device's memory. Returns false
    /// if that is not possible now.
    virtual bool evict_to_host(const Device& /*device*/) { return false; }

    /// Called before `discard` when a device is released, to save what only the device holds.
    virtual void write_back(const Device& /*device*/) {}
};

/// One device with its memory pools. It opens when it is first needed, and again after it was
/// closed. Safe from any thread.
class Device : public std::enable_shared_from_this<Device> {
public:
    /// Keeps a device from being closed. If the device is lost and nobody else uses it, it is first
    /// closed, so that the new user opens it afresh.
    class Use {
    public:
        /// `close` waits for a use by a task, but refuses to wait for a use by a render.
        enum class By { render, task };

        explicit Use(Device& device, By user = By::render);
        ~Use();

        Use(const Use&) = delete;
        Use& operator=(const Use&) = delete;

    private:
        Device& device_;
        By user_;
        std::uint32_t fork_generation_ = os::fork_generation();
    };

    enum class Closing { release, loss };

    explicit Device(hal::Adapter adapter);
    ~Device();

    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    const hal::Description& info() const { return adapter_.info; }
    const std::string& source() const { return adapter_.source; }
    void* native_handle() const { return adapter_.native_handle; }

    /// Makes another device on the same hardware, which opens and closes independently.
    std::shared_ptr<Device> duplicate() const { return std::make_shared<Device>(adapter_); }

    /// A number that is unique in the process, unlike an address, and that grows at each closing.
    std::uint64_t serial() const { return serial_; }

    /// Returns the driver's device, and opens it on first use. That is put off so long because
    /// making a context can take a quarter of a second.
    hal::Device& driver();

    MemoryPool& device_memory() { return device_memory_; }
    MemoryPool& pinned_memory() { return pinned_memory_; }

    /// Takes a block of device memory. To stay within the memory limit, it first evicts the least
    /// recently used buffers to the host.
    MemoryPool::Lease take_memory(const Allocation::Shape& shape,
                                  MemoryPool::Reuse reuse = MemoryPool::Reuse::oldest);

    /// 0 stands for the default, which leaves a little of the device's memory to others.
    void set_memory_limit(std::uint64_t bytes);

    /// Call this after the driver ran out of memory. It frees the pool's idle blocks, or else
    /// evicts one buffer to the host. Returns false if nothing is left to free.
    bool reclaim_memory();

    /// Call this after some work has failed, to have the driver find out if the device is lost.
    void check_for_loss();

    Load& load() { return load_; }

    /// The device keeps only a weak reference.
    void register_evictable(const std::shared_ptr<Evictable>& object) { evictables_.add(object); }

    /// Has every `Evictable` discard what it holds, empties the pools, and drops the driver's
    /// device. Raises `invalid_argument` during a render.
    void close(Closing closing);

    /// Waits until the tasks that have been given this device have all been issued.
    void wait_for_tasks();

    /// The device's name for messages, such as "opencl:1 (Radeon)".
    std::string title() const;

    /// The name of one of the device's tracks in a trace.
    std::string track(std::string_view engine) const;

    /// Notes that `fence` was queued on this device, for `finish_all` and for the trace. There it
    /// becomes a span called `name` on the track of `engine`.
    QueuedWork queued(hal::FencePtr fence, std::string_view engine, std::string_view name);

    /// Whether `work` is another device's, and this one could wait for it without the host.
    bool can_import(const QueuedWork& work) const {
        return work.exporter_serial != 0 && work.device != this &&
               info().exchanges_fence_descriptors;
    }

    /// For work that `can_import` accepts, returns a fence of this device that ends with it.
    /// Returns null if the work has ended or a driver refuses; the host must then wait for it.
    hal::FencePtr import_fence(const QueuedWork& work);

    /// Waits for the work that has been queued on any device so far, but not past `deadline`.
    static void finish_all(base::Clock::time_point deadline);

private:
    using Evictables = std::vector<std::shared_ptr<Evictable>>;

    std::unique_ptr<hal::Memory> allocate(const Allocation::Shape& shape);
    bool evict_least_recently_used();
    void require_allowed() const;
    void forget_users();
    bool is_lost() const;
    bool can_release();
    Evictables close_unused(Closing closing);
    Evictables discard_all(Closing closing);

    hal::Adapter adapter_;
    std::atomic<std::uint64_t> serial_;
    std::mutex users_mutex_;
    std::condition_variable use_ended_;
    std::size_t renders_ = 0;
    std::size_t tasks_ = 0;
    Load load_;
    std::mutex driver_mutex_;
    std::unique_ptr<hal::Device> driver_;
    std::atomic<hal::Device*> open_driver_ = nullptr;  // `driver_`, to be read without the lock.
    WeakList<Evictable> evictables_;
    MemoryPool device_memory_;
    MemoryPool pinned_memory_;
    os::ForkGuard fork_guard_{nullptr, [this] { forget_users(); }};
};

using DevicePtr = std::shared_ptr<Device>;

/// Whether the device may be called only on the thread that asked for the work. False for null.
inline bool needs_callers_thread(const DevicePtr& device) {
    return device && device->info().needs_callers_thread;
}

/// How fast a device's kind of hardware can be expected to be: 0 for a discrete GPU, 1 for an
/// integrated one, 2 for an accelerator, and 3 for a CPU.
int speed_rank(const DeviceInfo& device);

}  // namespace polyglaze::runtime
