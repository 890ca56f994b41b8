#include "drivers/opencl/fence.hpp"

#include "polyglaze/error.hpp"

namespace polyglaze::opencl {

base::Clock::time_point DeviceClock::origin(base::Clock::time_point estimate) {
    constexpr std::chrono::milliseconds tolerated_drift(1);
    if (std::chrono::abs(estimate - origin_.load()) > tolerated_drift) {
        origin_ = estimate;
    }
    return origin_;
}

Fence::Fence(CommandEvents events, const std::shared_ptr<Timeline>& timeline,
             base::Clock::time_point queued)
    : event_(std::move(events.last)),
      first_event_(std::move(events.first)),
      has_event_(event_.get() != nullptr),
      timeline_(has_event_ ? nullptr : timeline),
      clock_(has_event_ ? timeline->clock : nullptr),
      timeline_id_(timeline.get()),
      serial_(++timeline->queued),
      queued_(queued) {}

Fence::Fence(Event external)
    : event_(std::move(external)), has_event_(true), queued_(base::Clock::now()) {}

cl_event Fence::event() {
    const std::scoped_lock lock(marker_mutex_);
    if (!has_event_) {
        const Queue& queue = timeline_->queue;
        const std::unique_lock enqueueing = timeline_->lock();
        cl_event marker = nullptr;
        check(queue->clEnqueueMarkerWithWaitList(queue.get(), 0, nullptr, &marker), "a marker");
        event_ = Event(marker);
        has_event_ = true;
        check(queue->clFlush(queue.get()), "clFlush");
    }
    return event_.get();
}

cl_int Fence::status() const {
    cl_int status = CL_COMPLETE;
    const cl_int result = event_->clGetEventInfo(event_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                 sizeof status, &status, nullptr);
    return result == CL_SUCCESS ? status : result;
}

void Fence::wait() {
    if (is_known_complete()) {
        return;
    }
    if (!has_event_ && serial_ == timeline_->queued) {  // The last command needs no marker.
        timeline_->finish();
        timeline_->completed = serial_;
        return;
    }
    cl_event end = event();
    const cl_int waited = event_->clWaitForEvents(1, &end);
    if (waited == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        check(status(), "a queued command");
    }
    check(waited, "clWaitForEvents");
    if (timeline_) {
        timeline_->completed = std::max(timeline_->completed.load(), serial_);
    }
}

void Fence::wait_until(base::Clock::time_point deadline) {
    try {
        if (!finished()) {
            event();
            hal::Fence::wait_until(deadline);
        }
    } catch (const Error&) {
        // A queue that refuses a marker no longer runs commands, so there is nothing to wait for.
    }
}

bool Fence::finished() {
    return is_known_complete() || (has_event_ && status() <= CL_COMPLETE);
}

bool Fence::follows(const hal::Fence& earlier) const {
    const auto& other = static_cast<const Fence&>(earlier);
    return timeline_id_ != nullptr && other.timeline_id_ == timeline_id_ &&
           other.serial_ <= serial_;
}

/// False for a marker, for the application's event, and on a queue without profiling.
bool Fence::has_times() const {
    cl_ulong ignored = 0;
    return clock_ &&
           event_->clGetEventProfilingInfo(event_.get(), CL_PROFILING_COMMAND_END, sizeof ignored,
                                           &ignored, nullptr) != CL_PROFILING_INFO_NOT_AVAILABLE;
}

base::Interval Fence::timing() {
    wait();
    if (!has_times()) {
        return {queued_, queued_};
    }
    const auto stamp = [](const Event& event, cl_profiling_info moment) {
        return std::chrono::nanoseconds(
            query<cl_ulong>(event->clGetEventProfilingInfo, event.get(), moment));
    };
    const Event& first = first_event_.get() != nullptr ? first_event_ : event_;
    // The moment of enqueueing is known on both clocks, which gives the offset between them.
    const base::Clock::time_point origin =
        clock_->origin(queued_ - stamp(first, CL_PROFILING_COMMAND_QUEUED));
    return {origin + stamp(first, CL_PROFILING_COMMAND_START),
            origin + stamp(event_, CL_PROFILING_COMMAND_END)};
}

WaitList::WaitList(hal::After after, const Timeline& timeline) {
    for (const hal::FencePtr& earlier : after) {
        auto& fence = static_cast<Fence&>(*earlier);
        if (!fence.is_on(timeline) && !fence.is_known_complete()) {
            events_.push_back(fence.event());
        }
    }
}

}  // namespace polyglaze::opencl
