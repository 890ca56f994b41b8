#pragma once

#include "queue.hpp"

namespace polyglaze::icd {

/// The application's view of a step.
class Event : public Counted<Event, cl_event, CL_INVALID_EVENT> {
public:
    Event(Queue& queue, cl_command_type type, StepPtr step, base::Clock::time_point queued_at)
        : context_(queue.context()),
          queue_(queue.shared_from_this()),
          type_(type),
          step_(std::move(step)),
          queued_at_(queued_at) {}

    /// A user event.
    explicit Event(ContextPtr context)
        : context_(std::move(context)), type_(CL_COMMAND_USER), step_(std::make_shared<Step>()) {}

    /// What waits for a user event that can no longer be set fails.
    ~Event();

    const ContextPtr& context() const { return context_; }
    const Queue* queue() const { return queue_.get(); }
    cl_command_type type() const { return type_; }
    const StepPtr& step() const { return step_; }

    /// A command is never seen as running, since only its device knows that.
    cl_int status() const;

    /// When it was queued, submitted, started and ended, in nanoseconds. It must be complete.
    const std::array<cl_ulong, 4>& times();

private:
    ContextPtr context_;
    std::shared_ptr<Queue> queue_;
    cl_command_type type_;
    StepPtr step_;
    base::Clock::time_point queued_at_;
    std::once_flag timed_;
    std::array<cl_ulong, 4> times_{};
};

}  // namespace polyglaze::icd
