#pragma once

#include "dispatch/entry.hpp"
#include "queues/queue.hpp"

namespace polyglaze::icd {

/// The parameters that all clEnqueue calls have: a queue, a wait list, and an optional event to
/// return.
class Request {
public:
    Request(cl_command_queue queue, cl_uint count, const cl_event* waits, cl_event* event);

    Queue& queue() const { return queue_; }
    bool wants_event() const { return event_ != nullptr; }

    /// These look up a handle. They raise an error unless the object is of that kind, and belongs
    /// to the queue's context.
    Memory& memory(cl_mem handle) const;
    Memory& buffer(cl_mem handle) const;
    Memory& image(cl_mem handle) const;

    /// Appends the command to the queue, and returns its event. Call this once, at the end of the
    /// call.
    void submit(Command&& command, cl_bool blocking = CL_FALSE);

private:
    Queue& queue_;
    Queue::Waits waits_;
    cl_event* event_;
};

template <CallName name, class... Args, void (*function)(Request&, Args...)>
struct Entry<name, function> {
    static cl_int CL_API_CALL call(cl_command_queue queue, Args... args, cl_uint count,
                                   const cl_event* waits, cl_event* event) {
        return run_api_call(name.characters.data(), [&] {
            Request request(queue, count, waits, event);
            function(request, args...);
        });
    }
};

template <CallName name, class... Args, void* (*function)(Request&, Args...)>
struct Entry<name, function> {
    static void* CL_API_CALL call(cl_command_queue queue, Args... args, cl_uint count,
                                  const cl_event* waits, cl_event* event, cl_int* status) {
        return run_create_call(name.characters.data(), status, [&] {
            Request request(queue, count, waits, event);
            return function(request, args...);
        });
    }
};

}  // namespace polyglaze::icd
