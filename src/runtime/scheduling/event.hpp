#pragma once

#include <memory>

#include "base/trace.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::runtime {

struct Job;

/// A handle to what becomes of a task. Safe from any thread.
class Event {
public:
    /// Of a task that has ended well.
    Event() = default;

    explicit Event(std::shared_ptr<Job> job) : job_(std::move(job)) {}

    /// Waits until the task has run on the host, or is in its device's queue. Never raises.
    void wait_until_issued() const;

    /// The same, but raises the error that kept it from that.
    void require_issued() const;

    /// Waits until the work is done. Raises its error, or that of a task whose output it needed.
    void wait() const;

    /// The same, but never raises.
    void wait_until_ended() const;

    /// Does not wait, but has a driver start work that it has put off.
    bool has_ended() const;

    /// Waits, then tells when the work was done.
    base::Interval timing() const;

    /// Waits, then gives the time that it took on its device.
    double device_seconds() const { return device() ? timing().seconds() : 0; }

    /// Waits until it is issued. Null for the host.
    DevicePtr device() const;

private:
    friend class Scheduler;

    std::shared_ptr<Job> job_;
};

}  // namespace polyglaze::runtime
