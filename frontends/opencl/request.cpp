#include "request.hpp"

#include "event.hpp"
#include "memory.hpp"

namespace polyglaze::icd {

Request::Request(cl_command_queue queue, cl_uint count, const cl_event* waits, cl_event* event)
    : queue_(Queue::of(queue)), event_(event) {
    require_list(count, waits, CL_INVALID_EVENT_WAIT_LIST);
    for (cl_event handle : std::span(waits, count)) {
        const Event& earlier = Event::of(handle, CL_INVALID_EVENT_WAIT_LIST);
        require(earlier.context() == queue_.context(), CL_INVALID_CONTEXT);
        waits_.steps.push_back(earlier.step());
        waits_.reach_outside |= earlier.queue() != &queue_;
    }
}

Memory& Request::memory(cl_mem handle) const {
    Memory& memory = Memory::of(handle);
    require(memory.context() == queue_.context(), CL_INVALID_CONTEXT);
    return memory;
}

Memory& Request::buffer(cl_mem handle) const {
    Memory& buffer = memory(handle);
    require(!buffer.image(), CL_INVALID_MEM_OBJECT);
    return buffer;
}

Memory& Request::image(cl_mem handle) const {
    Memory& image = memory(handle);
    require(image.image().has_value(), CL_INVALID_MEM_OBJECT);
    return image;
}

void Request::submit(Command&& command, cl_bool blocking) {
    const cl_command_type type = command.type;
    const auto queued_at = wants_event() ? base::Clock::now() : base::Clock::time_point();
    StepPtr step;
    try {
        step = queue_.append(std::move(command), std::move(waits_));
        if (blocking != CL_FALSE) {
            step->wait();
            if (const std::exception_ptr error = step->error()) {
                std::rethrow_exception(error);
            }
        }
    } catch (...) {
        queue_.context()->report(std::current_exception());
        throw;
    }
    if (wants_event()) {
        *event_ = std::make_shared<Event>(queue_, type, std::move(step), queued_at)->give_out();
    }
}

}  // namespace polyglaze::icd
