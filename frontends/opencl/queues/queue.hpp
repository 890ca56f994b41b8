#pragma once

#include "devices/context.hpp"
#include "queues/command_state.hpp"

namespace polyglaze::icd {

/// A `cl_command_queue`. It runs nothing itself: it only works out each command's dependencies.
class Queue : public RefCounted<Queue, cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
public:
    Queue(ContextPtr context, const Device& device, cl_command_queue_properties properties);

    const ContextPtr& context() const { return context_; }
    const Device& device() const { return device_; }
    cl_command_queue_properties properties() const { return properties_; }
    bool is_profiled() const { return (properties_ & CL_QUEUE_PROFILING_ENABLE) != 0; }

    /// A command's wait list, and whether it has any user event or event of another queue.
    struct Waits {
        CommandStates states;
        bool has_foreign_events = false;
    };
    CommandStatePtr append(Command&& command, Waits&& waits);

    void flush();
    void finish();

private:
    Dependencies dependencies_in_order(const Command& command, const Waits& waits,
                                       const CommandStatePtr& state);
    CommandStatePtr append_out_of_order(Command&& command, CommandStates&& waits);
    CommandStatePtr tail();

    ContextPtr context_;
    const Device& device_;
    cl_command_queue_properties properties_;

    std::mutex mutex_;
    CommandStatePtr tail_;  // Ends once all commands so far have ended.

    // In an out-of-order queue, the last barrier. In an in-order queue, the last command that may
    // have changed the application's host memory, or may have waited for one that did.
    CommandStatePtr barrier_;
};

}  // namespace polyglaze::icd
