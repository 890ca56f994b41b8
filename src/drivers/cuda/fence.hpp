#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "drivers/cuda/events.hpp"
#include "drivers/cuda/launch_backlog.hpp"
#include "hal/fence.hpp"

// Fences, made of CUDA's events and of positions in our own streams.

namespace polyglaze::cuda {

/// One of our streams, and how many of its commands are known to have ended. They count from 1.
struct Timeline {
    explicit Timeline(const ContextPtr& context)
        : stream(make_stream(context)), backlog(context, stream.get()) {}

    Stream stream;
    LaunchBacklog backlog;     ///< Flush it before any other use of the stream.
    std::mutex enqueue_mutex;  ///< Keeps the commands' numbers in the stream's order.
    std::atomic<std::uint64_t> queued = 0;
    std::atomic<std::uint64_t> completed = 0;
};

/// What a device's fences refer to. It lasts until the device and all those fences are gone.
struct FenceResources {
    explicit FenceResources(ContextPtr in) : context(std::move(in)) {}

    ContextPtr context;
    EventPool plain_events{context, false};
    EventPool timed_events{context, true};
    EventClock clock{context, timed_events};

    // A stream for each part of a GPU that can work at the same time as the others.
    Timeline kernels{context};
    Timeline uploads{context};
    Timeline downloads{context};
};

/// The events around some work. Either may be empty.
struct WorkEvents {
    Event start;  ///< Only for work that is timed.
    Event end;
};

/// An event costs about half a launch, so work in our own streams may have none. Its fence then
/// records one when somebody first needs it. Work in the application's stream always has an event,
/// since that stream may be destroyed at any time.
///
/// CUDA has no failure of a single command: after one, every call in the context fails.
class Fence final : public hal::Fence {
public:
    /// For the work that was just enqueued. `timeline` is null for the application's stream, and
    /// otherwise locked. With neither a timeline nor an event, the fence has ended already.
    Fence(std::shared_ptr<FenceResources> resources, Timeline* timeline, WorkEvents events,
          base::Clock::time_point queued);

    void wait() override;
    bool finished() override;
    bool can_be_polled() const override { return has_event_ || timeline_ == nullptr; }
    bool follows(const hal::Fence& earlier) const override;
    base::Interval timing() override;

    /// Returns an event that ends no earlier than the fence, and lives as long as the fence. The
    /// fence must not be known to be complete.
    EventHandle event();

    bool is_on(const Timeline* timeline) const {
        return timeline_ != nullptr && timeline_ == timeline;
    }
    bool is_known_complete() const;

protected:
    void start_polling() override { event(); }

private:
    const Context& context() const { return *resources_->context; }
    void note_complete();

    std::shared_ptr<FenceResources> resources_;
    Timeline* timeline_;
    std::uint64_t serial_;
    base::Clock::time_point queued_;
    std::mutex late_event_mutex_;
    WorkEvents events_;
    std::atomic<bool> has_event_;
    std::atomic<bool> is_complete_;
};

}  // namespace polyglaze::cuda
