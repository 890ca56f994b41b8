#pragma once

#include "entry.hpp"
#include "queue.hpp"

namespace polyglaze::icd {

/// What all clEnqueue calls have: a queue, a wait list, and perhaps a place for an event.
class Request {
public:
    Request(cl_command_queue queue, cl_uint count, const cl_event* waits, cl_event* event);

    Queue& queue() const { return queue_; }
    bool wants_event() const { return event_ != nullptr; }

    /// These raise unless the object is of that kind, and of the queue's context.
    Memory& memory(cl_mem handle) const;
    Memory& buffer(cl_mem handle) const;
    Memory& image(cl_mem handle) const;

    /// It comes last, and once.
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
        return serve(name.letters.data(), [&] {
            Request request(queue, count, waits, event);
            function(request, args...);
        });
    }
};

template <CallName name, class... Args, void* (*function)(Request&, Args...)>
struct Entry<name, function> {
    static void* CL_API_CALL call(cl_command_queue queue, Args... args, cl_uint count,
                                  const cl_event* waits, cl_event* event, cl_int* status) {
        return serve_making(name.letters.data(), status, [&] {
            Request request(queue, count, waits, event);
            return function(request, args...);
        });
    }
};

}  // namespace polyglaze::icd
