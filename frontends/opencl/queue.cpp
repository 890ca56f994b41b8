#include "queue.hpp"

namespace polyglaze::icd {

Queue::Queue(ContextPtr context, const Device& device, cl_command_queue_properties properties)
    : context_(std::move(context)), device_(device), properties_(properties) {}

StepPtr Queue::append(Command&& command, Waits&& waits) {
    if ((properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
        return append_out_of_order(std::move(command), std::move(waits.steps));
    }
    auto step = std::make_shared<Step>();
    Order order = place_in_order(command, waits, step);
    order.waits = std::move(waits.steps);
    step->start(std::move(command), std::move(order));
    return step;
}

/// With several devices, a command may start early wherever the application could not tell. The
/// scheduler sees to its buffers, and its event still completes in order.
Order Queue::place_in_order(const Command& command, const Waits& waits, const StepPtr& step) {
    const bool is_floor = command.host_use == HostUse::writes || waits.reach_outside;
    const bool takes_host_memory_away = command.type == CL_COMMAND_UNMAP_MEM_OBJECT;
    Order order{.overtakes = device_.members().size() > 1 && !is_profiled() && !is_floor &&
                             !takes_host_memory_away};
    const std::scoped_lock lock(mutex_);
    order.previous = std::exchange(tail_, step);
    if (command.host_use == HostUse::reads) {
        order.floor = floor_;
    }
    if (is_floor) {
        floor_ = step;
    }
    return order;
}

StepPtr Queue::append_out_of_order(Command&& command, Steps&& waits) {
    const bool is_barrier = command.type == CL_COMMAND_BARRIER;
    const bool waits_for_all = (is_barrier || command.type == CL_COMMAND_MARKER) && waits.empty();
    auto step = std::make_shared<Step>();
    const auto junction = std::make_shared<Step>();
    Order order{.waits = std::move(waits)};
    Order all_so_far{.waits = {step}};
    {
        const std::scoped_lock lock(mutex_);
        order.previous = waits_for_all ? tail_ : floor_;
        order.floor = floor_;
        all_so_far.previous = std::exchange(tail_, junction);
        if (is_barrier) {
            floor_ = step;
        }
    }
    junction->start({}, std::move(all_so_far));  // First, since the other can raise.
    step->start(std::move(command), std::move(order));
    return step;
}

StepPtr Queue::tail() {
    const std::scoped_lock lock(mutex_);
    return tail_;
}

void Queue::flush() {
    if (const StepPtr last = tail()) {
        last->has_ended();  // Asking has the devices start on it.
    }
}

void Queue::finish() {
    if (const StepPtr last = tail()) {
        last->wait();
    }
}

}  // namespace polyglaze::icd
