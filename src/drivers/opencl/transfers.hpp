#pragma once

#include "drivers/opencl/fence.hpp"

// Uploads, downloads and copies. An image always moves whole.

namespace polyglaze::opencl {

/// Where a command goes, what it waits for, and whether it gets an event.
struct Enqueueing {
    const Queue& queue;
    const WaitList& waits;
    bool with_event = true;
};

// Each enqueues one command, and returns its event if one was asked for.
Event enqueue(const Enqueueing& how, const hal::Upload& upload);
Event enqueue(const Enqueueing& how, const hal::Download& download);
Event enqueue(const Enqueueing& how, const hal::Copy& copy);

}  // namespace polyglaze::opencl
