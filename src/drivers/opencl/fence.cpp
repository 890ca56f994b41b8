#include "drivers/opencl/fence.hpp"

#include "drivers/opencl/loss_detector.hpp"
#include "polyglaze/error.hpp"

namespace polyglaze::opencl {

base::Clock::time_point DeviceClock::origin(base::Clock::time_point estimate) {
    constexpr std::chrono::milliseconds tolerated_drift(1);
    if (std::chrono::abs(estimate - origin_.load()) > tolerated_drift) {
        origin_ = estimate;
    }
    return origin_;
}

Fence::Fence(CommandEvents events, const std::shared_ptr<Timeline>& timeline, hal::After after,
             base::Clock::time_point queued)
    : event_(std::move(events.last)),
      first_event_(std::move(events.first)),
      has_event_(event_.get() != nullptr),
      timeline_(has_event_ ? nullptr : timeline),
      clock_(has_event_ ? timeline->clock : nullptr),
      timeline_id_(timeline.get()),
      serial_(++timeline->queued),
      queued_(queued),
      loss_detector_(timeline->loss_detector) {
    remember(after);
}

Fence::Fence(Event external)
    : event_(std::move(external)), has_event_(true), queued_(base::Clock::now()) {}

/// If nobody waits, a chain would hold its events without end. So a very long one starts anew.
void Fence::remember(hal::After after) {
    constexpr std::size_t longest_chain = 1024;
    std::size_t longest = 0;
    for (const hal::FencePtr& earlier : after) {
        const auto& fence = static_cast<const Fence&>(*earlier);
        const std::size_t chain = fence.unchecked_chain_;
        if (fence.clock_ && chain > 0 && chain < longest_chain) {
            predecessors_.push_back(std::static_pointer_cast<Fence>(earlier));
            longest = std::max(longest, chain);
        }
    }
    unchecked_chain_ = longest + 1;
}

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

/// Returns the status of the earliest failed command among this one and those that it follows. Call
/// it only when this one has ended.
cl_int Fence::first_failure() {
    const std::scoped_lock lock(predecessors_mutex_);
    if (failure_ != CL_SUCCESS || unchecked_chain_ == 0) {
        return failure_;
    }
    for (const std::shared_ptr<Fence>& earlier : std::exchange(predecessors_, {})) {
        if (failure_ == CL_SUCCESS) {
            failure_ = earlier->first_failure();
        }
    }
    const cl_int own = has_event_ ? status() : CL_COMPLETE;
    if (failure_ == CL_SUCCESS && own < CL_COMPLETE) {
        failure_ = own;
    }
    // A fence that has failed still counts as unchecked, so that later ones inherit its failure.
    unchecked_chain_ = failure_ == CL_SUCCESS && own == CL_COMPLETE ? 0 : 1;
    return failure_;
}

void Fence::wait() {
    try {
        wait_for_command();
        check(first_failure(), "a queued command");
    } catch (const StatusError& error) {
        if (const std::shared_ptr<LossDetector> detector = loss_detector_.lock()) {
            detector->fail_command(error);
        }
        throw;
    }
}

void Fence::wait_for_command() {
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
        check(first_failure(), "a queued command");
    }
    check(waited, "clWaitForEvents");
    if (timeline_) {
        timeline_->completed = std::max(timeline_->completed.load(), serial_);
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
