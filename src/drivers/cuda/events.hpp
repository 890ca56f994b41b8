#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "base/trace.hpp"
#include "drivers/cuda/context.hpp"

// Events, which mark places in streams, and the times at which the device reached them.

namespace polyglaze::cuda {

using Stream = Owned<StreamHandle, &Api::cuStreamDestroy>;

/// Makes a stream that does not wait for the application's default stream.
Stream make_stream(const ContextPtr& context);

/// Recycles events, since making one costs as much as a launch. Safe from any thread.
class EventPool {
    using OwnedEvent = Owned<EventHandle, &Api::cuEventDestroy>;

public:
    /// An event that returns to its pool, which must outlive it. It may be empty.
    class Event {
    public:
        Event() = default;
        Event(Event&& other) noexcept = default;
        Event& operator=(Event&& other) noexcept;
        ~Event();

        explicit operator bool() const { return static_cast<bool>(event_); }
        EventHandle get() const { return event_.get(); }

    private:
        friend class EventPool;

        OwnedEvent event_;
        EventPool* pool_ = nullptr;
    };

    /// Events that take the time cost the device more.
    EventPool(ContextPtr context, bool takes_time);

    Event take();

private:
    ContextPtr context_;
    unsigned flags_;
    std::mutex mutex_;
    std::vector<OwnedEvent> idle_;
};

using Event = EventPool::Event;

/// Converts the times of events to the host's clock. Safe from any thread.
class EventClock {
public:
    EventClock(const ContextPtr& context, EventPool& timed_events);

    /// Both events must have been reached. The context must be current.
    base::Interval between(const Event& start, const Event& end);

private:
    void renew_reference();
    base::Clock::duration elapsed(const Event& start, const Event& end) const;

    ContextPtr context_;
    Stream idle_stream_;
    std::mutex mutex_;

    // One moment, on the device's clock and on the host's.
    Event reference_;
    base::Clock::time_point reference_time_;
};

}  // namespace polyglaze::cuda
