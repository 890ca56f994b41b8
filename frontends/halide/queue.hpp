#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "runtime/devices/device.hpp"

namespace polyglaze::halide {

/// A device that a module works on, with the kernels that were built there: one OpenCL queue, or
/// one GL context. It runs all commands in order, so Halide's dirty flags are all the coherence
/// that is needed. Safe from any thread.
class Queue {
public:
    /// Keeps the device open; it does not exclude other threads. Raises `device_lost` if the device
    /// has been closed since the queue was made.
    class DeviceLock {
    public:
        explicit DeviceLock(const Queue& queue);

    private:
        runtime::Device::Use use_;
    };

    explicit Queue(runtime::DevicePtr device);
    virtual ~Queue() = default;

    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;

    const runtime::DevicePtr& device() const { return device_; }
    const hal::Description& info() const { return device_->info(); }
    hal::Device& driver() const { return device_->driver(); }

    /// Whether the device has been released or lost, with everything that was made on it.
    bool is_closed() const { return device_->serial() != serial_; }

    /// Whether this queue's commands can use the memory of `other`.
    virtual bool can_access(const Queue& other) const { return &other == this; }

    /// The fence that another queue must wait for before it uses this one's memory. Null if there
    /// has been no command, or if no other queue can use the memory.
    virtual hal::FencePtr fence_for_other_queues() { return nullptr; }

    /// A part of a block, as a kernel's argument. Null if the device cannot bind memory at that
    /// offset.
    virtual std::shared_ptr<hal::Memory> window(hal::Memory& whole, const runtime::Range& bytes);

    /// Call this for every command that is queued. See `Device::queued`.
    runtime::QueuedWork queued(hal::FencePtr fence, std::string_view engine, std::string_view name);

    /// The same for a command that `Device::queued` has seen already.
    void note_queued(const hal::FencePtr& fence);

    /// Waits for all commands so far.
    virtual void finish();

    /// The kernels of a pipeline's source on this queue. `build` is called only the first time.
    template <class Kernels>
    std::shared_ptr<const Kernels> kernels_of(const std::string& source,
                                              Kernels (*build)(Queue&, const std::string&, void*),
                                              void* user_context) {
        std::shared_ptr<const void> kernels = find_kernels(source);
        if (!kernels) {
            kernels = std::make_shared<const Kernels>(build(*this, source, user_context));
            keep_kernels(source, kernels);
        }
        return std::static_pointer_cast<const Kernels>(std::move(kernels));
    }

    /// Frees everything but the memory that buffers still hold. `is_empty` says that there are no
    /// such buffers, and then the device is closed.
    void release(bool is_empty);

protected:
    hal::FencePtr latest();

private:
    std::shared_ptr<const void> find_kernels(const std::string& source);
    void keep_kernels(const std::string& source, std::shared_ptr<const void> kernels);

    runtime::DevicePtr device_;
    std::uint64_t serial_;
    std::mutex mutex_;
    hal::FencePtr latest_;
    std::map<const std::string*, std::shared_ptr<const void>> kernels_;
};

using QueuePtr = std::shared_ptr<Queue>;

/// Finds the queue that a module works on, through the application's hooks. Safe from any thread.
class ContextProvider {
protected:
    struct Leave {
        void* user_context;
        void operator()(ContextProvider* contexts) const { contexts->leave(user_context); }
    };

    /// Calls `leave` when it is destroyed.
    using LeaveGuard = std::unique_ptr<ContextProvider, Leave>;

    LeaveGuard leave_guard_for(void* user_context) { return {this, Leave{user_context}}; }

public:
    enum class Purpose { working, wrapping };

    /// Holds the current queue for one operation of a module.
    class ScopedContext {
    public:
        ScopedContext(ContextProvider& contexts, void* user_context,
                      Purpose purpose = Purpose::working)
            : leave_guard_(contexts.leave_guard_for(user_context)),
              queue_(contexts.enter(user_context, purpose)),
              device_lock_(*queue_) {}

        const QueuePtr& queue() const { return queue_; }

    private:
        LeaveGuard leave_guard_;
        QueuePtr queue_;
        Queue::DeviceLock device_lock_;
    };

    virtual ~ContextProvider() = default;

    /// For `halide_device_release`.
    virtual void release(void* user_context) = 0;

private:
    virtual QueuePtr enter(void* user_context, Purpose purpose) = 0;

    /// Is called after every `enter`, even one that raised an error.
    virtual void leave(void* /*user_context*/) {}
};

/// The first device of an API that POLYGLAZE_DEVICE selects. Null if it does not apply to the API.
runtime::DevicePtr device_from_environment(std::string_view api);

}  // namespace polyglaze::halide
