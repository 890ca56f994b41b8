#include "queues/queue.hpp"

namespace polyglaze::icd {

Queue::Queue(ContextPtr context, const Device& device, cl_command_queue_properties properties)
    : context_(std::move(context)), device_(device), properties_(properties) {}

CommandStatePtr Queue::append(Command&& command, Waits&& waits) {
    if ((properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
        return append_out_of_order(std::move(command), std::move(waits.states));
    }
    auto state = std::make_shared<CommandState>();
    Dependencies dependencies = dependencies_in_order(command, waits, state);
    dependencies.waits = std::move(waits.states);
    state->start(std::move(command), std::move(dependencies));
    return state;
}

/// With several devices, a command may start early wherever the application could not tell the
/// difference. The scheduler still orders the accesses to its buffers, and its event still
/// completes in order.
Dependencies Queue::dependencies_in_order(const Command& command, const Waits& waits,
                                          const CommandStatePtr& state) {
    const bool acts_as_barrier = command.host_use == HostUse::writes || waits.has_foreign_events;
    const bool takes_host_memory_away = command.type == CL_COMMAND_UNMAP_MEM_OBJECT;
    Dependencies dependencies{.may_start_early = device_.members().size() > 1 && !is_profiled() &&
                                                 !acts_as_barrier && !takes_host_memory_away};
    const std::scoped_lock lock(mutex_);
    dependencies.previous = std::exchange(tail_, state);
    if (command.host_use == HostUse::reads) {
        dependencies.host_barrier = barrier_;
    }
    if (acts_as_barrier) {
        barrier_ = state;
    }
    return dependencies;
}

CommandStatePtr Queue::append_out_of_order(Command&& command, CommandStates&& waits) {
    const bool is_barrier = command.type == CL_COMMAND_BARRIER;
    const bool waits_for_all = (is_barrier || command.type == CL_COMMAND_MARKER) && waits.empty();
    auto state = std::make_shared<CommandState>();
    const auto join = std::make_shared<CommandState>();
    Dependencies dependencies{.waits = std::move(waits)};
    Dependencies all_so_far{.waits = {state}};
    {
        const std::scoped_lock lock(mutex_);
        dependencies.previous = waits_for_all ? tail_ : barrier_;
        dependencies.host_barrier = barrier_;
        all_so_far.previous = std::exchange(tail_, join);
        if (is_barrier) {
            barrier_ = state;
        }
    }
    join->start({}, std::move(all_so_far));  // First, since the next line can raise.
    state->start(std::move(command), std::move(dependencies));
    return state;
}

CommandStatePtr Queue::tail() {
    const std::scoped_lock lock(mutex_);
    return tail_;
}

void Queue::flush() {
    if (const CommandStatePtr last = tail()) {
        last->has_ended();  // The query flushes the devices' queues.
    }
}

void Queue::finish() {
    if (const CommandStatePtr last = tail()) {
        last->wait();
    }
}

}  // namespace polyglaze::icd
