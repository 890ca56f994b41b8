#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/team.hpp"

namespace polyglaze::runtime {

/// What a task works with.
struct Resources {
    const DevicePtr& device;                 ///< Null for the host.
    base::SmallVector<hal::Memory*> memory;  ///< One for each access, in the task's place.
    Fences after;  ///< What a device must finish first. Empty on the host.
};

struct Task {
    std::string name;
    DevicePtr device;  ///< Null for the host, unless there is a team.

    /// On a device, queues the work and returns its fence. On the host, does it and returns null.
    /// If it raises `out_of_memory` on a device, it may be called again.
    std::function<hal::FencePtr(const Resources&)> run;

    /// Chooses the device, once the task is ready and some member has room for its `units`.
    TeamPtr team;
    double units = 1;

    /// The device that a host task feeds or drains. It runs on that one's threads.
    DevicePtr serves;

    /// Whether it must not be issued by the submitting thread. Some drivers do the work in the
    /// call.
    bool in_background = false;

    /// Called once the task has been issued, or has failed to be. It must not throw.
    std::function<void(bool issued)> then;
};

/// What became of a task.
class Outcome {
public:
    void set(const DevicePtr& where, hal::FencePtr end, std::exception_ptr failure);

    /// Waits for `set`. The rest may be read after that.
    const Outcome& await();

    std::weak_ptr<Device> device;  ///< An event does not keep an adopted context alive.
    hal::FencePtr fence;
    std::exception_ptr error;

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    bool is_set_ = false;
};

/// A handle to that. Safe from any thread.
class Event {
public:
    /// Of a task that has ended well.
    Event() = default;

    explicit Event(std::shared_ptr<Outcome> outcome) : outcome_(std::move(outcome)) {}

    /// Waits until the task has run on the host, or is in its device's queue. Never raises.
    void wait_until_issued() const;

    /// The same, but raises the error that kept it from that.
    void require_issued() const;

    /// Waits until the work is done. Raises its error, or that of a task whose output it needed.
    void wait() const;

    /// Waits, then gives the time that it took on its device.
    double device_seconds() const;

    /// Waits until it is issued. Null for the host.
    DevicePtr device() const { return outcome_ ? outcome_->await().device.lock() : nullptr; }

private:
    hal::Fence* fence() const;

    std::shared_ptr<Outcome> outcome_;
};

}  // namespace polyglaze::runtime
