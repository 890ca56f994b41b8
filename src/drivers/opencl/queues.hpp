#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "drivers/opencl/fence.hpp"
#include "drivers/opencl/loss_detector.hpp"

// The command queues of one device, and the choice among them.

namespace polyglaze::opencl {

/// The parts of a GPU that can work at the same time. Each gets a queue.
enum class Engine { kernels, uploads, downloads };

/// What chooses the queue for a command.
struct Route {
    Engine engine = Engine::kernels;
    bool timed = false;  ///< As in `hal::Grid`. While a trace is recorded, every command is timed.
};

/// The in-order queues of one device. Safe from any thread.
class Queues {
public:
    /// `external` is the application's queue, which then takes every command. It may be null.
    Queues(const Context& context, cl_device_id device, const Queue& external);

    /// Returns a queue for the application's own commands. From now on, all of our kernels go to
    /// that queue, so that they keep their order with those commands.
    const Queue& share_kernel_queue();

    /// A queue for mapping pinned memory, which never has a backlog.
    const std::shared_ptr<Timeline>& for_mappings() const { return mappings_; }

    LossDetector& loss_detector() const { return *loss_detector_; }

    /// Whether every command needs an event, since nothing else would tell of its failure.
    bool checks_each_command() const { return checks_each_command_; }

    /// Whether a launch must have an event of its own, rather than a marker on demand.
    bool needs_event(hal::ReplayHints hints) const;

    /// Chooses a queue and calls `enqueue(queue, waits)`, which enqueues the work and returns its
    /// `Event` or its `CommandEvents`. Either may be null.
    template <class Enqueue>
    hal::FencePtr issue(Route route, hal::After after, const Enqueue& enqueue) {
        const TimelinePtr& timeline = timeline_for(route);
        try {
            const WaitList waits(after, *timeline);
            const std::unique_lock lock = timeline->lock();
            keep_order(timeline->queue);
            const auto queued = base::Clock::now();
            return fence_and_flush(CommandEvents{enqueue(timeline->queue, waits)}, timeline, after,
                                   queued);
        } catch (const StatusError& error) {
            loss_detector_->fail_call(error);
        }
    }

    /// Enqueues a barrier if the queue is the application's and runs commands out of order. `issue`
    /// does so before and after its work; work of several commands needs this between them.
    void keep_order(const Queue& queue) const;

    /// Waits for everything in one of these queues.
    void finish(const Queue& queue) const { mappings_->waiter.finish(queue.get()); }

private:
    using TimelinePtr = std::shared_ptr<Timeline>;
    using ForEachEngine = std::array<TimelinePtr, 3>;

    void make_loss_detector(const Context& context);
    const TimelinePtr& timeline_for(Route route) const;
    hal::FencePtr fence_and_flush(CommandEvents events, const TimelinePtr& timeline,
                                  hal::After after, base::Clock::time_point queued);

    bool is_external_;
    bool needs_barriers_;
    bool checks_each_command_;

    // Profiling costs a GPU some 6 us for each event, so it has a second set of queues without. On
    // a CPU, and with the application's queue, both sets are the same.
    ForEachEngine timed_;
    ForEachEngine untimed_;

    TimelinePtr mappings_;
    std::shared_ptr<LossDetector> loss_detector_;
    std::atomic<bool> is_shared_ = false;  // Whether `share_kernel_queue` has been called.
    std::atomic<base::Clock::time_point> last_flush_;
};

}  // namespace polyglaze::opencl
