#include "step.hpp"

#include <condition_variable>

#include "base/immortal.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::icd {
namespace {

struct Gate {
    std::mutex mutex;
    std::condition_variable opened;
};

Gate& gate() {
    static base::Immortal<Gate> instance;
    return *instance;
}

/// The floor is always among their forerunners.
template <class Visit>
void for_each_predecessor(const Order& order, const Visit& visit) {
    if (order.previous) {
        visit(*order.previous);
    }
    for (const StepPtr& wait : order.waits) {
        visit(*wait);
    }
}

runtime::Predecessors ends_of_predecessors(const Order& order) {
    runtime::Predecessors ends;
    for_each_predecessor(order, [&](const Step& step) { ends.push_back(step.end()); });
    return ends;
}

/// NVIDIA's driver reads the host's memory as soon as an upload is queued, whatever that waits for.
/// So the waiting is done by a task on the host.
runtime::Event once_host_memory_is_written(const Order& order) {
    runtime::Predecessors writers;
    const auto add = [&](const StepPtr& step) {
        if (step && !step->has_ended()) {
            writers.push_back(step->end());
        }
    };
    add(order.floor);
    if (!order.overtakes) {
        std::ranges::for_each(order.waits, add);
    }
    if (writers.empty()) {
        return {};
    }
    const auto nothing = [](const runtime::Resources&) { return hal::FencePtr(); };
    return runtime::scheduler().submit({.name = "wait", .run = nothing, .after = writers}, {});
}

}  // namespace

void Step::start(Command&& command, Order&& order) {
    if (hold_back(command, order)) {
        return;
    }
    // A failure that it only inherits is its event's, and not the call's.
    const bool is_doomed = std::ranges::any_of(
        order.waits, [](const StepPtr& wait) { return wait->refusal_ != nullptr; });
    submit(command, order, When::within_call);
    announce();
    if (refusal_ && !is_doomed) {
        std::rethrow_exception(refusal_);
    }
}

bool Step::hold_back(Command& command, Order& order) {
    bool is_free = true;
    for_each_predecessor(order, [&](const Step& step) { is_free &= step.is_submitted(); });
    if (is_free) {
        return false;
    }
    const std::scoped_lock lock(gate().mutex);
    for_each_predecessor(order, [&](Step& step) {
        if (!step.is_submitted()) {
            step.followers_.push_back(shared_from_this());
            ++blockers_;
        }
    });
    if (blockers_ > 0) {
        held_back_ = std::make_unique<Plan>(std::move(command), std::move(order));
    }
    return blockers_ > 0;
}

void Step::issue(Command& command, const Order& order, When when) {
    for (const StepPtr& wait : order.waits) {
        require(!wait->refusal_, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    }
    runtime::Scheduler& scheduler = runtime::scheduler();
    for (auto& [task, accesses] : command.pieces) {
        if (!order.overtakes) {
            task.after = ends_of_predecessors(order);
        }
        if (command.host_use == HostUse::reads) {
            task.after.push_back(once_host_memory_is_written(order));
        }
        // A refusal that the caller cannot be told of spoils the buffers, so it is not missed.
        pieces_.push_back(when == When::within_call
                              ? scheduler.submit_or_raise(std::move(task), std::move(accesses))
                              : scheduler.submit(std::move(task), std::move(accesses)));
    }
}

void Step::submit(Command& command, const Order& order, When when) noexcept {
    submitted_at_ = base::Clock::now();
    try {
        issue(command, order, when);
    } catch (...) {
        refusal_ = std::current_exception();
    }
    runtime::Predecessors ends;
    if (order.overtakes || pieces_.empty()) {
        ends = ends_of_predecessors(order);
    }
    std::ranges::copy(pieces_, std::back_inserter(ends));
    end_ = runtime::scheduler().join(std::move(ends));
}

bool Step::conclude(cl_int status) {
    if (is_concluded_.exchange(true)) {
        return false;
    }
    if (status != CL_COMPLETE) {
        refusal_ = std::make_exception_ptr(opencl::StatusError(status, "a user event has failed"));
    }
    announce();
    return true;
}

/// In a loop, as any number of commands may have been held back.
void Step::announce() {
    std::vector<StepPtr> released;
    mark_submitted(released);
    std::vector<std::unique_ptr<Plan>> done;  // Letting go of these can call the application.
    for (std::size_t next = 0; next < released.size(); ++next) {
        const StepPtr step = released[next];
        Plan& plan = *done.emplace_back(std::move(step->held_back_));
        step->submit(plan.command, plan.order, When::later);
        step->mark_submitted(released);
    }
}

void Step::mark_submitted(std::vector<StepPtr>& released) {
    std::unique_lock lock(gate().mutex);
    is_submitted_ = true;
    for (StepPtr& follower : std::exchange(followers_, {})) {
        if (--follower->blockers_ == 0) {
            released.push_back(std::move(follower));
        }
    }
    const auto listeners = std::exchange(listeners_, {});
    lock.unlock();
    gate().opened.notify_all();
    for (const auto& listener : listeners) {
        listener();
    }
}

void Step::when_submitted(std::function<void()> action) {
    if (const std::scoped_lock lock(gate().mutex); !is_submitted_) {
        listeners_.push_back(std::move(action));
        return;
    }
    action();
}

void Step::wait() const {
    if (!is_submitted_) {
        std::unique_lock lock(gate().mutex);
        gate().opened.wait(lock, [this] { return is_submitted(); });
    }
    end_.wait_until_ended();
}

std::exception_ptr Step::error() const {
    try {
        std::ranges::for_each(pieces_, &runtime::Event::wait);
        return refusal_;
    } catch (...) {
        return std::current_exception();
    }
}

}  // namespace polyglaze::icd
