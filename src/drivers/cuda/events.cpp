#include "drivers/cuda/events.hpp"

namespace polyglaze::cuda {

Stream make_stream(const ContextPtr& context) {
    return {context, "cuStreamCreate",
            [](StreamHandle* stream) { return api().cuStreamCreate(stream, stream_non_blocking); }};
}

Event& Event::operator=(Event&& other) noexcept {
    std::swap(event_, other.event_);
    std::swap(pool_, other.pool_);
    return *this;
}

/// CUDA lets an event be recorded again while streams still wait for its earlier place.
Event::~Event() {
    constexpr std::size_t max_idle_events = 256;
    if (event_) {
        const std::scoped_lock lock(pool_->mutex_);
        if (pool_->idle_.size() < max_idle_events) {
            pool_->idle_.push_back(std::move(event_));
        }
    }
}

EventPool::EventPool(ContextPtr context, bool takes_time)
    : context_(std::move(context)), flags_(takes_time ? 0 : event_disable_timing) {}

Event EventPool::take() {
    Event taken;
    taken.pool_ = this;
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
        taken.event_ = std::move(idle_.back());
        idle_.pop_back();
        return taken;
    }
    taken.event_ = OwnedEvent(context_, "cuEventCreate", [&](EventHandle* event) {
        return api().cuEventCreate(event, flags_);
    });
    return taken;
}

EventClock::EventClock(const ContextPtr& context, EventPool& timed_events)
    : context_(context), idle_stream_(make_stream(context)), reference_(timed_events.take()) {}

base::Interval EventClock::between(const Event& start, const Event& end) {
    // CUDA gives milliseconds in a float, which has whole microseconds for about this long.
    constexpr std::chrono::seconds longest_use(8);
    const std::scoped_lock lock(mutex_);
    if (base::Clock::now() > reference_time_ + longest_use) {
        renew_reference();
    }
    const base::Clock::time_point started = reference_time_ + elapsed(reference_, start);
    return {started, started + elapsed(start, end)};
}

void EventClock::renew_reference() {
    context_->check(api().cuEventRecord(reference_.get(), idle_stream_.get()), "cuEventRecord");
    context_->check(api().cuEventSynchronize(reference_.get()), "cuEventSynchronize");
    reference_time_ = base::Clock::now();
}

base::Clock::duration EventClock::elapsed(const Event& start, const Event& end) const {
    float milliseconds = 0;
    context_->check(api().cuEventElapsedTime(&milliseconds, start.get(), end.get()),
                    "cuEventElapsedTime");
    return std::chrono::round<base::Clock::duration>(
        std::chrono::duration<double, std::milli>(milliseconds));
}

}  // namespace polyglaze::cuda
