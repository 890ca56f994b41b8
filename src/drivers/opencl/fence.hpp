#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "base/small_vector.hpp"
#include "drivers/opencl/api.hpp"
#include "drivers/opencl/quirks/queue_waiter.hpp"
#include "hal/driver.hpp"

// Fences, made of OpenCL's events and of positions in its in-order queues.

namespace polyglaze::opencl {

class LossDetector;

/// Converts a device's time stamps to the host's clock. Safe from any thread.
class DeviceClock {
public:
    /// Returns the host's time at which the device's clock read 0, given one estimate of it. The
    /// answer changes only when the clocks have drifted, so that the times of one device's commands
    /// keep their order.
    base::Clock::time_point origin(base::Clock::time_point estimate);

private:
    std::atomic<base::Clock::time_point> origin_;
};

/// An in-order queue, and how many of its commands are known to have ended. They count from 1.
struct Timeline {
    Timeline(Queue in_order, const QueueWaiter& queue_waiter, std::shared_ptr<std::mutex> mutex,
             std::shared_ptr<DeviceClock> device_clock = nullptr)
        : queue(std::move(in_order)),
          waiter(queue_waiter),
          enqueue_mutex(std::move(mutex)),
          clock(std::move(device_clock)) {}

    void finish() const { waiter.finish(queue.get()); }

    /// Returns the lock to hold while enqueueing.
    std::unique_lock<std::mutex> lock() const {
        return enqueue_mutex ? std::unique_lock(*enqueue_mutex) : std::unique_lock<std::mutex>();
    }

    Queue queue;
    QueueWaiter waiter;

    /// Keeps the commands' numbers in the queue's order. A queue that gives out no fences needs
    /// none. A CPU's queues share one: PoCL's single-threaded device runs a command inside the call
    /// that enqueues it, and deadlocks if another thread enqueues a dependent command meanwhile.
    std::shared_ptr<std::mutex> enqueue_mutex;

    std::shared_ptr<DeviceClock> clock;
    std::weak_ptr<LossDetector> loss_detector;
    std::atomic<std::uint64_t> queued = 0;  ///< A command gets its number once it is in the queue.
    std::atomic<std::uint64_t> completed = 0;
};

/// The events of one or more commands that share a fence. Either may be null.
struct CommandEvents {
    Event last;
    Event first;  ///< Only for timing several commands.
};

/// An event costs more than a launch, so a command may have none. Its fence then enqueues a marker
/// when somebody first needs an event.
///
/// A driver may run a command although an earlier one has failed, and tell of that only through the
/// earlier event. So a fence remembers those that it follows, until it has checked them.
class Fence final : public hal::Fence {
public:
    /// For the commands that were just enqueued. `queued` is the host's time just before that.
    Fence(CommandEvents events, const std::shared_ptr<Timeline>& timeline, hal::After after,
          base::Clock::time_point queued);

    /// For the application's event, which is on none of our timelines.
    explicit Fence(Event external);

    void wait() override;
    bool finished() override;
    bool can_be_polled() const override { return !timeline_; }
    bool follows(const hal::Fence& earlier) const override;
    base::Interval timing() override;

    /// Returns an event that ends no earlier than the fence, and lives as long as the fence.
    cl_event event();

    bool is_on(const Timeline& timeline) const { return timeline_id_ == &timeline; }
    bool is_known_complete() const { return timeline_ && timeline_->completed >= serial_; }

protected:
    void start_polling() override { event(); }

private:
    using Fences = base::SmallVector<std::shared_ptr<Fence>>;

    void remember(hal::After after);
    void wait_for_command();
    cl_int first_failure();
    cl_int status() const;
    bool has_times() const;

    std::mutex marker_mutex_;
    Event event_;
    Event first_event_;
    std::atomic<bool> has_event_;
    std::shared_ptr<Timeline> timeline_;  // Null if the command has an event of its own.
    std::shared_ptr<DeviceClock> clock_;  // Null unless the command is ours and has an event.
    const void* timeline_id_ = nullptr;   // Only compared: the timeline may be gone.
    std::uint64_t serial_ = 0;
    base::Clock::time_point queued_;
    std::weak_ptr<LossDetector> loss_detector_;

    std::mutex predecessors_mutex_;
    Fences predecessors_;  // Those that have events of their own, and have not been checked.
    cl_int failure_ = CL_SUCCESS;  // What the check has found.

    // The length of the longest chain of unchecked fences that ends here.
    std::atomic<std::size_t> unchecked_chain_ = 0;
};

/// The events that a command must be told to wait for: those that its own in-order queue does not
/// already imply.
class WaitList {
public:
    WaitList() = default;
    WaitList(hal::After after, const Timeline& timeline);

    cl_uint size() const { return static_cast<cl_uint>(events_.size()); }
    const cl_event* data() const { return events_.empty() ? nullptr : events_.data(); }

private:
    base::SmallVector<cl_event, 32> events_;
};

}  // namespace polyglaze::opencl
