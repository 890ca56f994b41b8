#pragma once

#include <memory>

#include "base/trace.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::runtime {

struct Job;

/// A handle to the outcome of a task. Safe from any thread.
class Event {
public:
    /// Makes the event of a task that has already succeeded.
    Event() = default;

    explicit Event(std::shared_ptr<Job> job) : job_(std::move(job)) {}

    /// Waits until the task has run on the host, or is in its device's queue. Never raises.
    void wait_until_issued() const;

    /// Like `wait_until_issued`, but raises the error if the task could not be issued.
    void require_issued() const;

    /// Waits until the work is done. Raises its error, or that of a task whose output it needed.
    void wait() const;

    /// Like `wait`, but never raises.
    void wait_until_ended() const;

    /// Tells whether the work has ended, without waiting. It also makes the driver start any of
    /// the work that it has put off.
    bool has_ended() const;

    /// Waits, then tells when the work was done.
    base::Interval timing() const;

    /// Waits, then gives the time that the work took on its device. 0 for a host task.
    double device_seconds() const { return device() ? timing().seconds() : 0; }

    /// Waits until the task is issued, and returns its device. Null for the host.
    DevicePtr device() const;

private:
    friend class Scheduler;

    std::shared_ptr<Job> job_;
};

}  // namespace polyglaze::runtime
