#include "queues/command_state.hpp"

#include <condition_variable>

#include "base/immortal.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::icd {
namespace {

/// Guards the links between deferred commands, and wakes the threads that wait for a submission.
struct SubmissionSignal {
    std::mutex mutex;
    std::condition_variable submitted;
};

SubmissionSignal& submission_signal() {
    static base::Immortal<SubmissionSignal> instance;
    return *instance;
}

/// The host barrier needs no visit, since `previous` or a wait always depends on it.
template <class Visit>
void for_each_predecessor(const Dependencies& dependencies, const Visit& visit) {
    if (dependencies.previous) {
        visit(*dependencies.previous);
    }
    for (const CommandStatePtr& wait : dependencies.waits) {
        visit(*wait);
    }
}

runtime::Predecessors ends_of_predecessors(const Dependencies& dependencies) {
    runtime::Predecessors ends;
    for_each_predecessor(dependencies,
                         [&](const CommandState& state) { ends.push_back(state.end()); });
    return ends;
}

/// Returns an event that ends when earlier commands have written the application's host memory. A
/// task on the host does the waiting, because NVIDIA's driver reads the host's memory as soon as an
/// upload is queued, whatever the upload waits for.
runtime::Event once_host_memory_is_written(const Dependencies& dependencies) {
    runtime::Predecessors writers;
    const auto add = [&](const CommandStatePtr& state) {
        if (state && !state->has_ended()) {
            writers.push_back(state->end());
        }
    };
    add(dependencies.host_barrier);
    if (!dependencies.may_start_early) {
        std::ranges::for_each(dependencies.waits, add);
    }
    if (writers.empty()) {
        return {};
    }
    const auto nothing = [](const runtime::Resources&) { return hal::FencePtr(); };
    return runtime::scheduler().submit(
        {.name = "wait", .run = nothing, .after = writers, .thread_group = &host_thread_group}, {});
}

}  // namespace

void CommandState::start(Command&& command, Dependencies&& dependencies) {
    if (defer_if_blocked(command, dependencies)) {
        return;
    }
    // The failure of an awaited event is reported by this command's event, not by the call.
    const bool inherits_failure = std::ranges::any_of(
        dependencies.waits,
        [](const CommandStatePtr& wait) { return wait->submit_error_ != nullptr; });
    submit(command, dependencies, When::within_call);
    release_followers();
    if (submit_error_ && !inherits_failure) {
        std::rethrow_exception(submit_error_);
    }
}

bool CommandState::defer_if_blocked(Command& command, Dependencies& dependencies) {
    bool is_unblocked = true;
    for_each_predecessor(dependencies,
                         [&](const CommandState& state) { is_unblocked &= state.is_submitted(); });
    if (is_unblocked) {
        return false;
    }
    const std::scoped_lock lock(submission_signal().mutex);
    for_each_predecessor(dependencies, [&](CommandState& state) {
        if (!state.is_submitted()) {
            state.followers_.push_back(shared_from_this());
            ++blockers_;
        }
    });
    if (blockers_ > 0) {
        deferred_ = std::make_unique<Deferred>(std::move(command), std::move(dependencies));
    }
    return blockers_ > 0;
}

void CommandState::issue(Command& command, const Dependencies& dependencies, When when) {
    for (const CommandStatePtr& wait : dependencies.waits) {
        require(!wait->submit_error_, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    }
    runtime::Scheduler& scheduler = runtime::scheduler();
    for (auto& [task, accesses] : command.subtasks) {
        if (!dependencies.may_start_early) {
            task.after = ends_of_predecessors(dependencies);
        }
        if (command.host_use == HostUse::reads) {
            task.after.push_back(once_host_memory_is_written(dependencies));
        }
        // If the call has returned, an error poisons the command's buffers, so that it is not
        // missed.
        subtasks_.push_back(when == When::within_call
                                ? scheduler.submit_or_raise(std::move(task), std::move(accesses))
                                : scheduler.submit(std::move(task), std::move(accesses)));
    }
}

void CommandState::submit(Command& command, const Dependencies& dependencies, When when) noexcept {
    submitted_at_ = base::Clock::now();
    try {
        issue(command, dependencies, when);
    } catch (...) {
        submit_error_ = std::current_exception();
    }
    runtime::Predecessors ends;
    if (dependencies.may_start_early || subtasks_.empty()) {
        ends = ends_of_predecessors(dependencies);
    }
    std::ranges::copy(subtasks_, std::back_inserter(ends));
    end_ = runtime::scheduler().join(std::move(ends));
}

bool CommandState::set_user_status(cl_int status) {
    if (has_user_status_.exchange(true)) {
        return false;
    }
    if (status != CL_COMPLETE) {
        submit_error_ =
            std::make_exception_ptr(opencl::StatusError(status, "a user event has failed"));
    }
    release_followers();
    return true;
}

/// Marks this command as submitted, and submits those that it was blocking. This is a loop and not
/// a recursion, as any number of commands may have been deferred.
void CommandState::release_followers() {
    std::vector<CommandStatePtr> released;
    mark_submitted(released);
    std::vector<std::unique_ptr<Deferred>> done;  // Destroying these can call the application.
    for (std::size_t next = 0; next < released.size(); ++next) {
        const CommandStatePtr state = released[next];
        Deferred& deferred = *done.emplace_back(std::move(state->deferred_));
        state->submit(deferred.command, deferred.dependencies, When::later);
        state->mark_submitted(released);
    }
}

void CommandState::mark_submitted(std::vector<CommandStatePtr>& released) {
    std::unique_lock lock(submission_signal().mutex);
    is_submitted_ = true;
    for (CommandStatePtr& follower : std::exchange(followers_, {})) {
        if (--follower->blockers_ == 0) {
            released.push_back(std::move(follower));
        }
    }
    const auto listeners = std::exchange(listeners_, {});
    lock.unlock();
    submission_signal().submitted.notify_all();
    for (const auto& listener : listeners) {
        listener();
    }
}

void CommandState::when_submitted(std::function<void()> action) {
    if (const std::scoped_lock lock(submission_signal().mutex); !is_submitted_) {
        listeners_.push_back(std::move(action));
        return;
    }
    action();
}

void CommandState::wait() const {
    if (!is_submitted_) {
        std::unique_lock lock(submission_signal().mutex);
        submission_signal().submitted.wait(lock, [this] { return is_submitted(); });
    }
    end_.wait_until_ended();
}

std::exception_ptr CommandState::error() const {
    try {
        std::ranges::for_each(subtasks_, &runtime::Event::wait);
        return submit_error_;
    } catch (...) {
        return std::current_exception();
    }
}

void call_when_ended(const void* thread_group, const runtime::Event& event,
                     const std::function<void()>& action) {
    try {
        runtime::scheduler().when_ended(thread_group, event, action);
    } catch (const Error&) {
        event.wait_until_ended();
        action();
    }
}

}  // namespace polyglaze::icd
