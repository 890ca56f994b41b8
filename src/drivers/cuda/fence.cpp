#include "drivers/cuda/fence.hpp"

#include <algorithm>

#include "polyglaze/error.hpp"

namespace polyglaze::cuda {

Fence::Fence(std::shared_ptr<FenceResources> resources, Timeline* timeline, WorkEvents events,
             base::Clock::time_point queued)
    : resources_(std::move(resources)),
      timeline_(timeline),
      serial_(timeline != nullptr ? ++timeline->queued : 0),
      queued_(queued),
      events_(std::move(events)),
      has_event_(static_cast<bool>(events_.end)),
      is_complete_(timeline == nullptr && !has_event_) {}

bool Fence::is_known_complete() const {
    return is_complete_ || (timeline_ != nullptr && timeline_->completed >= serial_);
}

void Fence::note_complete() {
    is_complete_ = true;
    if (timeline_ != nullptr && timeline_->completed < serial_) {
        timeline_->completed = serial_;  // A race can only lower it, which costs another wait.
    }
}

EventHandle Fence::event() {
    const std::scoped_lock lock(late_event_mutex_);
    if (!has_event_) {
        const Context::Scope scope(context());
        timeline_->backlog.flush();
        events_.end = resources_->plain_events.take();
        context().check(api().cuEventRecord(events_.end.get(), timeline_->stream.get()),
                        "cuEventRecord");
        has_event_ = true;
    }
    return events_.end.get();
}

void Fence::wait() {
    if (is_known_complete()) {
        return;
    }
    const Context::Scope scope(context());
    if (!has_event_ && serial_ == timeline_->queued) {  // The last command needs no event.
        timeline_->backlog.flush();
        context().check(api().cuStreamSynchronize(timeline_->stream.get()), "a queued command");
    } else {
        context().check(api().cuEventSynchronize(event()), "a queued command");
    }
    note_complete();
}

/// Work that has failed has ended too. Only `wait` tells of the failure.
bool Fence::finished() {
    if (is_known_complete()) {
        return true;
    }
    if (!has_event_) {
        return false;
    }
    const Context::Scope scope(context());
    const Status status = api().cuEventQuery(events_.end.get());
    if (status == Status::success) {
        note_complete();
    }
    return status != Status::not_ready;
}

bool Fence::follows(const hal::Fence& earlier) const {
    const auto& other = static_cast<const Fence&>(earlier);
    return other.is_on(timeline_) && other.serial_ <= serial_;
}

base::Interval Fence::timing() {
    wait();
    if (!events_.start) {
        return {queued_, queued_};
    }
    const Context::Scope scope(context());
    const auto [start, end] = resources_->clock.between(events_.start, events_.end);
    // The two clocks are matched only to some microseconds.
    const auto shift = std::max(queued_ - start, base::Clock::duration::zero());
    return {start + shift, end + shift};
}

}  // namespace polyglaze::cuda
