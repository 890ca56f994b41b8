#include "event.hpp"

#include "entry.hpp"
#include "platform.hpp"
#include "polyglaze/cl_polyglaze.h"
#include "runtime/devices/process.hpp"

namespace polyglaze::icd {
namespace {

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

cl_event create_user_event(cl_context context) {
    return std::make_shared<Event>(Context::of(context).shared_from_this())->give_out();
}

void set_user_event(cl_event handle, cl_int status) {
    const Event& event = Event::of(handle);
    require(event.type() == CL_COMMAND_USER, CL_INVALID_EVENT);
    require(status <= CL_COMPLETE, CL_INVALID_VALUE);
    const StepPtr step = event.step();  // A thread that this wakes may release the event.
    require(step->conclude(status), CL_INVALID_OPERATION);
}

void wait_for_events(cl_uint count, const cl_event* handles) {
    require(count > 0 && handles != nullptr, CL_INVALID_VALUE);
    Steps steps;
    ContextPtr context;
    for (cl_event handle : std::span(handles, count)) {
        const Event& event = Event::of(handle);
        require(!context || context == event.context(), CL_INVALID_CONTEXT);
        context = event.context();
        steps.push_back(event.step());
    }
    std::ranges::for_each(steps, &Step::wait);
    for (const StepPtr& step : steps) {
        if (const std::exception_ptr error = step->error()) {
            context->report(error);
            refuse(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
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
    const Step& step = *event->step();
    // Each queue's callbacks wait in a line of their own, and all user events' in one more.
    static const char line_of_user_events = 0;
    const void* const queue = event->queue();
    const void* const line = queue ? queue : &line_of_user_events;
    event->step()->when_submitted([&step, line, awaited, notify] {
        runtime::scheduler().when_ended(
            line, awaited == CL_SUBMITTED ? runtime::Event() : step.end(), notify);
    });
}

Answer devices_behind(const Event& event) {
    std::vector<const Device*> devices;
    if (event.status() == CL_COMPLETE) {
        for (const runtime::Event& piece : event.step()->pieces()) {
            const runtime::DevicePtr real = piece.device();
            const Device* device = real ? &platform().device_for(real) : nullptr;
            if (device && std::ranges::count(devices, device) == 0) {
                devices.push_back(device);
            }
        }
    }
    return handles_of(devices);
}

Answer event_info(cl_event handle, cl_event_info what) {
    const Event& event = Event::of(handle);
    switch (what) {
        case CL_EVENT_COMMAND_QUEUE:
            return Answer::of<cl_command_queue>(event.queue() ? event.queue()->handle() : nullptr);
        case CL_EVENT_CONTEXT: return Answer::of<cl_context>(event.context()->handle());
        case CL_EVENT_COMMAND_TYPE: return Answer::of<cl_command_type>(event.type());
        case CL_EVENT_COMMAND_EXECUTION_STATUS: return Answer::of<cl_int>(event.status());
        case CL_EVENT_REFERENCE_COUNT: return Answer::of<cl_uint>(event.references());
        case CL_EVENT_DEVICES_POLYGLAZE: return devices_behind(event);
        default: refuse(CL_INVALID_VALUE);
    }
}

Answer profiling_info(cl_event handle, cl_profiling_info what) {
    Event& event = Event::of(handle);
    require(
        event.queue() != nullptr && event.queue()->is_profiled() && event.status() == CL_COMPLETE,
        CL_PROFILING_INFO_NOT_AVAILABLE);
    require(what >= CL_PROFILING_COMMAND_QUEUED && what <= CL_PROFILING_COMMAND_END,
            CL_INVALID_VALUE);
    return Answer::of<cl_ulong>(event.times().at(what - CL_PROFILING_COMMAND_QUEUED));
}

}  // namespace

Event::~Event() {
    if (type_ == CL_COMMAND_USER) {
        step_->conclude(CL_INVALID_EVENT);
    }
}

cl_int Event::status() const {
    if (!step_->has_ended()) {
        return step_->is_submitted() || type_ == CL_COMMAND_USER ? CL_SUBMITTED : CL_QUEUED;
    }
    const std::exception_ptr error = step_->error();
    return error ? status_of(error) : CL_COMPLETE;
}

const std::array<cl_ulong, 4>& Event::times() {
    std::call_once(timed_, [this] {
        base::Interval span = step_->pieces().front().timing();
        for (const runtime::Event& piece : step_->pieces().subspan(1)) {
            const base::Interval other = piece.timing();
            span = {std::min(span.start, other.start), std::max(span.end, other.end)};
        }
        // The device's clock is tied to the host's only to within some microseconds.
        const std::array moments{std::min(queued_at_, span.start),
                                 std::min(step_->submitted_at(), span.start), span.start, span.end};
        std::ranges::transform(moments, times_.begin(), [](base::Clock::time_point moment) {
            return std::chrono::nanoseconds(moment.time_since_epoch()).count();
        });
    });
    return times_;
}

void add_event_calls(cl_icd_dispatch& table) {
    POLYGLAZE_SERVE(clCreateUserEvent, create_user_event);
    POLYGLAZE_SERVE(clSetUserEventStatus, set_user_event);
    POLYGLAZE_SERVE(clWaitForEvents, wait_for_events);
    POLYGLAZE_SERVE(clSetEventCallback, set_event_callback);
    POLYGLAZE_SERVE(clRetainEvent, Event::retain);
    POLYGLAZE_SERVE(clReleaseEvent, Event::release);
    POLYGLAZE_SERVE(clGetEventInfo, event_info);
    POLYGLAZE_SERVE(clGetEventProfilingInfo, profiling_info);
}

}  // namespace polyglaze::icd
