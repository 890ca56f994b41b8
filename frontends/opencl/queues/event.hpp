#pragma once

#include "queues/queue.hpp"

namespace polyglaze::icd {

/// A `cl_event`: the application's view of a `CommandState`.
class Event : public RefCounted<Event, cl_event, CL_INVALID_EVENT> {
public:
    Event(Queue& queue, cl_command_type type, CommandStatePtr state,
          base::Clock::time_point queued_at)
        : context_(queue.context()),
          queue_(queue.shared_from_this()),
          type_(type),
          state_(std::move(state)),
          queued_at_(queued_at) {}

    /// A user event.
    explicit Event(ContextPtr context)
        : context_(std::move(context)),
          type_(CL_COMMAND_USER),
          state_(std::make_shared<CommandState>()) {}

    /// Destroying a user event that was never set fails the commands that wait for it.
    ~Event();

    const ContextPtr& context() const { return context_; }
    const Queue* queue() const { return queue_.get(); }
    cl_command_type type() const { return type_; }
    const CommandStatePtr& state() const { return state_; }

    /// A command is never seen as running, since only its device knows that.
    cl_int status() const;

    /// When the command was queued, submitted, started and ended, in nanoseconds. It must be
    /// complete.
    const std::array<cl_ulong, 4>& times();

private:
    ContextPtr context_;
    std::shared_ptr<Queue> queue_;
    cl_command_type type_;
    CommandStatePtr state_;
    base::Clock::time_point queued_at_;
    std::once_flag timed_;
    std::array<cl_ulong, 4> times_{};
};

}  // namespace polyglaze::icd
