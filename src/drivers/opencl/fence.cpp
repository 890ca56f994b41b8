#include "drivers/opencl/fence.hpp"

namespace polyglaze::opencl {

cl_int Fence::status() const {
    cl_int status = CL_COMPLETE;
    const cl_int asked = event_->clGetEventInfo(event_.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                sizeof status, &status, nullptr);
    return asked == CL_SUCCESS ? status : asked;
}

void Fence::wait() {
    cl_event event = event_.get();
    const cl_int waited = event_->clWaitForEvents(1, &event);
    if (waited == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        check(status(), "a queued command");
    }
    check(waited, "clWaitForEvents");
}

bool Fence::finished() {
    return status() <= CL_COMPLETE;
}

base::Interval Fence::timing() {
    wait();
    cl_ulong ignored = 0;
    if (event_->clGetEventProfilingInfo(event_.get(), CL_PROFILING_COMMAND_END, sizeof ignored,
                                        &ignored, nullptr) == CL_PROFILING_INFO_NOT_AVAILABLE) {
        return {queued_, queued_};  // The application's queue keeps no times.
    }
    const auto stamp = [&](cl_profiling_info moment) {
        return std::chrono::nanoseconds(
            query<cl_ulong>(event_->clGetEventProfilingInfo, event_.get(), moment));
    };
    // The moment of queueing is known on both clocks, and ties them together.
    const base::Clock::time_point origin = queued_ - stamp(CL_PROFILING_COMMAND_QUEUED);
    return {origin + stamp(CL_PROFILING_COMMAND_START), origin + stamp(CL_PROFILING_COMMAND_END)};
}

WaitList::WaitList(hal::After after, const Queue& queue) {
    for (const hal::FencePtr& earlier : after) {
        const auto& fence = static_cast<const Fence&>(*earlier);
        if (!fence.is_on(queue)) {
            events_.push_back(fence.event());
        }
    }
}

}  // namespace polyglaze::opencl
