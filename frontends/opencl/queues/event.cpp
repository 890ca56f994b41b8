#include "queues/event.hpp"

#include "devices/platform.hpp"
#include "dispatch/entry.hpp"
#include "polyglaze/cl_polyglaze.h"

namespace polyglaze::icd {
namespace {

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

cl_event create_user_event(cl_context context) {
    return std::make_shared<Event>(Context::of(context).shared_from_this())->retain_handle();
}

void set_user_event(cl_event handle, cl_int status) {
    const Event& event = Event::of(handle);
    require(event.type() == CL_COMMAND_USER, CL_INVALID_EVENT);
    require(status <= CL_COMPLETE, CL_INVALID_VALUE);
    const CommandStatePtr state = event.state();  // A thread that this wakes may release the event.
    require(state->set_user_status(status), CL_INVALID_OPERATION);
}

void wait_for_events(cl_uint count, const cl_event* handles) {
    require(count > 0 && handles != nullptr, CL_INVALID_VALUE);
    CommandStates states;
    ContextPtr context;
    for (cl_event handle : std::span(handles, count)) {
        const Event& event = Event::of(handle);
        require(!context || context == event.context(), CL_INVALID_CONTEXT);
        context = event.context();
        states.push_back(event.state());
    }
    std::ranges::for_each(states, &CommandState::wait);
    for (const CommandStatePtr& state : states) {
        if (const std::exception_ptr error = state->error()) {
            context->report(error);
            fail_with(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
    }
}

void set_event_callback(cl_event handle, cl_int awaited, EventCallback callback, void* user_data) {
    const std::shared_ptr<Event> event = Event::of(handle).shared_from_this();
    require(callback != nullptr && awaited >= CL_COMPLETE && awaited <= CL_SUBMITTED,
            CL_INVALID_VALUE);
    const auto notify = [=] {
        const cl_int status = event->status();
        callback(event->handle(), status < CL_COMPLETE ? status : awaited, user_data);
    };
    if (event->status() <= awaited) {
        notify();
        return;
    }
    const CommandState& state = *event->state();
    // Each queue's callbacks have their own group of worker threads, and all user events share one
    // more.
    static const char group_of_user_events = 0;
    const void* const queue = event->queue();
    const void* const thread_group = queue ? queue : &group_of_user_events;
    event->state()->when_submitted([&state, thread_group, awaited, notify] {
        call_when_ended(thread_group, awaited == CL_SUBMITTED ? runtime::Event() : state.end(),
                        notify);
    });
}

InfoValue devices_that_ran(const Event& event) {
    std::vector<const Device*> devices;
    if (event.status() == CL_COMPLETE) {
        for (const runtime::Event& subtask : event.state()->subtasks()) {
            const runtime::DevicePtr real = subtask.device();
            const Device* device = real ? &platform().device_for(real) : nullptr;
            if (device && std::ranges::count(devices, device) == 0) {
                devices.push_back(device);
            }
        }
    }
    return handles_of(devices);
}

InfoValue event_info(cl_event handle, cl_event_info what) {
    const Event& event = Event::of(handle);
    switch (what) {
        case CL_EVENT_COMMAND_QUEUE:
            return InfoValue::of<cl_command_queue>(event.queue() ? event.queue()->handle()
                                                                 : nullptr);
        case CL_EVENT_CONTEXT: return InfoValue::of<cl_context>(event.context()->handle());
        case CL_EVENT_COMMAND_TYPE: return InfoValue::of<cl_command_type>(event.type());
        case CL_EVENT_COMMAND_EXECUTION_STATUS: return InfoValue::of<cl_int>(event.status());
        case CL_EVENT_REFERENCE_COUNT: return InfoValue::of<cl_uint>(event.references());
        case CL_EVENT_DEVICES_POLYGLAZE: return devices_that_ran(event);
        default: fail_with(CL_INVALID_VALUE);
    }
}

InfoValue profiling_info(cl_event handle, cl_profiling_info what) {
    Event& event = Event::of(handle);
    require(
        event.queue() != nullptr && event.queue()->is_profiled() && event.status() == CL_COMPLETE,
        CL_PROFILING_INFO_NOT_AVAILABLE);
    require(what >= CL_PROFILING_COMMAND_QUEUED && what <= CL_PROFILING_COMMAND_END,
            CL_INVALID_VALUE);
    return InfoValue::of<cl_ulong>(event.times().at(what - CL_PROFILING_COMMAND_QUEUED));
}

}  // namespace

Event::~Event() {
    if (type_ == CL_COMMAND_USER) {
        state_->set_user_status(CL_INVALID_EVENT);
    }
}

cl_int Event::status() const {
    if (!state_->has_ended()) {
        return state_->is_submitted() || type_ == CL_COMMAND_USER ? CL_SUBMITTED : CL_QUEUED;
    }
    const std::exception_ptr error = state_->error();
    return error ? status_of(error) : CL_COMPLETE;
}

const std::array<cl_ulong, 4>& Event::times() {
    std::call_once(timed_, [this] {
        base::Interval span = state_->subtasks().front().timing();
        for (const runtime::Event& subtask : state_->subtasks().subspan(1)) {
            const base::Interval other = subtask.timing();
            span = {std::min(span.start, other.start), std::max(span.end, other.end)};
        }
        // The device's clock is tied to the host's only to within some microseconds.
        const std::array moments{std::min(queued_at_, span.start),
                                 std::min(state_->submitted_at(), span.start), span.start,
                                 span.end};
        std::ranges::transform(moments, times_.begin(), [](base::Clock::time_point moment) {
            return std::chrono::nanoseconds(moment.time_since_epoch()).count();
        });
    });
    return times_;
}

void add_event_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clCreateUserEvent, create_user_event);
    POLYGLAZE_DISPATCH(clSetUserEventStatus, set_user_event);
    POLYGLAZE_DISPATCH(clWaitForEvents, wait_for_events);
    POLYGLAZE_DISPATCH(clSetEventCallback, set_event_callback);
    POLYGLAZE_DISPATCH(clRetainEvent, Event::retain);
    POLYGLAZE_DISPATCH(clReleaseEvent, Event::release);
    POLYGLAZE_DISPATCH(clGetEventInfo, event_info);
    POLYGLAZE_DISPATCH(clGetEventProfilingInfo, profiling_info);
}

}  // namespace polyglaze::icd
