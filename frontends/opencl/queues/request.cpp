#include "queues/request.hpp"

#include "memory/memory.hpp"
#include "queues/event.hpp"

namespace polyglaze::icd {

Request::Request(cl_command_queue queue, cl_uint count, const cl_event* waits, cl_event* event)
    : queue_(Queue::of(queue)), event_(event) {
    require_list(count, waits, CL_INVALID_EVENT_WAIT_LIST);
    for (cl_event handle : std::span(waits, count)) {
        const Event& earlier = Event::of(handle, CL_INVALID_EVENT_WAIT_LIST);
        require(earlier.context() == queue_.context(), CL_INVALID_CONTEXT);
        waits_.states.push_back(earlier.state());
        waits_.has_foreign_events |= earlier.queue() != &queue_;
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
    CommandStatePtr state;
    try {
        state = queue_.append(std::move(command), std::move(waits_));
        if (blocking != CL_FALSE) {
            state->wait();
            if (const std::exception_ptr error = state->error()) {
                std::rethrow_exception(error);
            }
        }
    } catch (...) {
        queue_.context()->report(std::current_exception());
        throw;
    }
    if (wants_event()) {
        *event_ =
            std::make_shared<Event>(queue_, type, std::move(state), queued_at)->retain_handle();
    }
}

}  // namespace polyglaze::icd
