#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "drivers/opencl/api.hpp"
#include "drivers/opencl/finisher.hpp"
#include "hal/driver.hpp"

namespace polyglaze::opencl {

/// Ties a device's clock to the host's. Safe from any thread.
class ClockLink {
public:
    /// The host's time when the device's was 0, given one guess at it. The answer changes only when
    /// the clocks have drifted, so that the times of one device's commands keep their order.
    base::Clock::time_point origin(base::Clock::time_point guess);

private:
    std::atomic<base::Clock::time_point> origin_;
};

/// An in-order queue, and how far it is known to have come. Its commands are numbered from 1.
struct Timeline {
    /// Keeps the numbers in the queue's order. A CPU's queues share one: PoCL's single-threaded
    /// device runs a command in the call that enqueues it, and deadlocks if another thread enqueues
    /// one that follows it meanwhile.
    using Turnstile = std::shared_ptr<std::mutex>;

    Timeline(Queue in_order, const Finisher& way, Turnstile gate,
             std::shared_ptr<ClockLink> link = nullptr)
        : queue(std::move(in_order)),
          finisher(way),
          turnstile(std::move(gate)),
          clock(std::move(link)) {}

    void finish() const { finisher.finish(queue.get()); }

    /// To be held while enqueueing.
    std::unique_lock<std::mutex> turn() const {
        return turnstile ? std::unique_lock(*turnstile) : std::unique_lock<std::mutex>();
    }

    Queue queue;
    Finisher finisher;
    Turnstile turnstile;  ///< May be null if it gives out no fences.
    std::shared_ptr<ClockLink> clock;
    std::atomic<std::uint64_t> queued = 0;  ///< A command gets its number once it is in the queue.
    std::atomic<std::uint64_t> completed = 0;
};

/// An event costs more than a launch. So a command may have none, and then a marker is queued
/// when someone first has to wait for it.
class Fence final : public hal::Fence {
public:
    /// For the command that was just enqueued. `queued` is the host's time just before that.
    Fence(Event event, const std::shared_ptr<Timeline>& timeline, base::Clock::time_point queued);

    void wait() override;
    void wait_until(base::Clock::time_point deadline) override;
    bool finished() override;
    bool can_be_polled() const override { return !timeline_; }
    bool follows(const hal::Fence& earlier) const override;
    base::Interval timing() override;

    cl_event event();
    bool is_on(const Timeline& timeline) const { return queue_ == &timeline; }
    bool is_known_complete() const { return timeline_ && timeline_->completed >= serial_; }

private:
    cl_int status() const;

    std::mutex marking_;
    Event event_;
    std::atomic<bool> has_event_;
    std::shared_ptr<Timeline> timeline_;  // Null if the command has an event of its own.
    std::shared_ptr<ClockLink> clock_;    // Null unless it has.
    const void* queue_;
    std::uint64_t serial_;
    base::Clock::time_point queued_;
};

/// The events that a command on an in-order queue must still be told to wait for.
class WaitList {
public:
    WaitList(hal::After after, const Timeline& timeline);

    cl_uint size() const { return static_cast<cl_uint>(events_.size()); }
    const cl_event* data() const { return events_.empty() ? nullptr : events_.data(); }

private:
    std::vector<cl_event> events_;
};

}  // namespace polyglaze::opencl
