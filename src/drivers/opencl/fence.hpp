#pragma once

#include <vector>

#include "drivers/opencl/api.hpp"
#include "hal/driver.hpp"

namespace polyglaze::opencl {

class Fence final : public hal::Fence {
public:
    /// `queued` is the host's time just before the command was enqueued.
    Fence(Event event, const Queue& queue, base::Clock::time_point queued)
        : event_(std::move(event)), queue_(queue.get()), queued_(queued) {}

    void wait() override;
    bool finished() override;
    base::Interval timing() override;

    cl_event event() const { return event_.get(); }
    bool is_on(const Queue& queue) const { return queue_ == queue.get(); }

private:
    cl_int status() const;

    Event event_;
    const void* queue_;
    base::Clock::time_point queued_;
};

/// The events that a command on an in-order queue must still be told to wait for.
class WaitList {
public:
    WaitList(hal::After after, const Queue& queue);

    cl_uint size() const { return static_cast<cl_uint>(events_.size()); }
    const cl_event* data() const { return events_.empty() ? nullptr : events_.data(); }

private:
    std::vector<cl_event> events_;
};

}  // namespace polyglaze::opencl
