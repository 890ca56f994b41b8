#pragma once

#include "context.hpp"
#include "step.hpp"

namespace polyglaze::icd {

/// It runs nothing. It only says what each command follows.
class Queue : public Counted<Queue, cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
public:
    Queue(ContextPtr context, const Device& device, cl_command_queue_properties properties);

    const ContextPtr& context() const { return context_; }
    const Device& device() const { return device_; }
    cl_command_queue_properties properties() const { return properties_; }
    bool is_profiled() const { return (properties_ & CL_QUEUE_PROFILING_ENABLE) != 0; }

    /// The waits of a command, and whether any are for events that are not this queue's.
    struct Waits {
        Steps steps;
        bool reach_outside = false;
    };
    StepPtr append(Command&& command, Waits&& waits);

    void flush();
    void finish();

private:
    Order place_in_order(const Command& command, const Waits& waits, const StepPtr& step);
    StepPtr append_out_of_order(Command&& command, Steps&& waits);
    StepPtr tail();

    ContextPtr context_;
    const Device& device_;
    cl_command_queue_properties properties_;

    std::mutex mutex_;
    StepPtr tail_;  // It ends once all commands so far have.

    // Out of order: the last barrier. In order: the last command that may have changed the
    // application's memory, or waited for one that did.
    StepPtr floor_;
};

}  // namespace polyglaze::icd
