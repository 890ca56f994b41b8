#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "drivers/opencl/fence.hpp"

namespace polyglaze::opencl {

/// A GPU has one for each, and they can work at the same time.
enum class Engine { kernels, uploads, downloads };

/// What chooses the queue for a command.
struct Route {
    Engine engine = Engine::kernels;
    bool timed = false;  ///< As in `hal::Grid`. While a trace is recorded, every command is.
};

/// The in-order queues of one device. Safe from any thread.
class Queues {
public:
    /// `lent` is the application's queue, which then takes every command. It may be null.
    Queues(const Context& context, cl_device_id device, const Queue& lent);

    bool is_lent() const { return is_lent_; }

    /// A queue for the application's own commands. All of our kernels keep their order with them.
    const Queue& lend();

    /// One that never has a backlog.
    const std::shared_ptr<Timeline>& for_mappings() const { return mappings_; }

    /// `command(queue, waits)` enqueues one command, and returns its event if it asked for one.
    template <class Command>
    hal::FencePtr issue(Route route, hal::After after, const Command& command) {
        const TimelinePtr& timeline = timeline_for(route);
        const WaitList waits(after, *timeline);
        const std::unique_lock turn = timeline->turn();
        keep_order(timeline->queue);
        const auto queued = base::Clock::now();
        return conclude(command(timeline->queue, waits), timeline, queued);
    }

private:
    using TimelinePtr = std::shared_ptr<Timeline>;
    using ForEachEngine = std::array<TimelinePtr, 3>;

    const TimelinePtr& timeline_for(Route route) const;
    void keep_order(const Queue& queue) const;
    hal::FencePtr conclude(Event event, const TimelinePtr& timeline,
                           base::Clock::time_point queued);

    bool is_lent_;
    bool needs_barriers_;
    ForEachEngine timed_;
    ForEachEngine plain_;  // Profiling costs a GPU some 6 us for each event. Elsewhere, the same.
    TimelinePtr mappings_;
    std::atomic<bool> has_lent_ = false;
    std::atomic<base::Clock::time_point> flushed_;
};

}  // namespace polyglaze::opencl
