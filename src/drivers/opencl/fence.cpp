#include "drivers/opencl/fence.hpp"

#include "polyglaze/error.hpp"

namespace polyglaze::opencl {

base::Clock::time_point ClockLink::origin(base::Clock::time_point guess) {
    constexpr std::chrono::milliseconds drift(1);
    if (std::chrono::abs(guess - origin_.load()) > drift) {
        origin_ = guess;
    }
    return origin_;
}

Fence::Fence(Event event, const std::shared_ptr<Timeline>& timeline, base::Clock::time_point queued)
    : event_(std::move(event)),
      has_event_(event_.get() != nullptr),
      timeline_(has_event_ ? nullptr : timeline),
      clock_(has_event_ ? timeline->clock : nullptr),
      queue_(timeline.get()),
      serial_(++timeline->queued),
      queued_(queued) {}

cl_event Fence::event() {
    const std::scoped_lock lock(marking_);
    if (!has_event_) {
        const Queue& queue = timeline_->queue;
        const std::unique_lock turn = timeline_->turn();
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
    const cl_int asked = event_->clGetEventInfo(event_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                sizeof status, &status, nullptr);
    return asked == CL_SUCCESS ? status : asked;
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
        // A queue that takes no marker runs nothing any more.
    }
}

bool Fence::finished() {
    return is_known_complete() || (has_event_ && status() <= CL_COMPLETE);
}

bool Fence::follows(const hal::Fence& earlier) const {
    const auto& other = static_cast<const Fence&>(earlier);
    return other.queue_ == queue_ && other.serial_ <= serial_;
}

base::Interval Fence::timing() {
    wait();
    cl_ulong ignored = 0;
    if (timeline_ ||
        event_->clGetEventProfilingInfo(event_.get(), CL_PROFILING_COMMAND_END, sizeof ignored,
                                        &ignored, nullptr) == CL_PROFILING_INFO_NOT_AVAILABLE) {
        return {queued_, queued_};  // No event, or a queue that keeps no times.
    }
    const auto stamp = [&](cl_profiling_info moment) {
        return std::chrono::nanoseconds(
            query<cl_ulong>(event_->clGetEventProfilingInfo, event_.get(), moment));
    };
    // The moment of queueing is known on both clocks, and ties them together.
    const base::Clock::time_point origin =
        clock_->origin(queued_ - stamp(CL_PROFILING_COMMAND_QUEUED));
    return {origin + stamp(CL_PROFILING_COMMAND_START), origin + stamp(CL_PROFILING_COMMAND_END)};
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
