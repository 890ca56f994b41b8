#pragma once

#include <atomic>
#include <functional>

#include "queues/command.hpp"

namespace polyglaze::icd {

class CommandState;
using CommandStatePtr = std::shared_ptr<CommandState>;
using CommandStates = base::SmallVector<CommandStatePtr, 2>;

/// The commands and user events that a command depends on. `previous` and `host_barrier` may be
/// null.
struct Dependencies {
    CommandStates waits;       ///< If one of these has failed, the command is not run.
    CommandStatePtr previous;  ///< The command ends no sooner than this.

    /// This and the waits must have ended before the command reads the application's host memory.
    CommandStatePtr host_barrier;

    /// Whether the command may start before `previous` and the waits have ended, as far as its
    /// buffers allow.
    bool may_start_early = false;
};

/// The progress of a command, or of a user event. Safe from any thread.
///
/// The scheduler orders tasks by when they are submitted. So a command is submitted only after
/// those that it depends on. That is within the clEnqueue call, unless a user event blocks one of
/// them: then the command is deferred.
class CommandState : public std::enable_shared_from_this<CommandState> {
public:
    /// Submits the command, or defers it. Raises the error if a device refuses it within this call.
    void start(Command&& command, Dependencies&& dependencies);

    /// Completes or fails a user event. Returns false if its status has been set before.
    bool set_user_status(cl_int status);

    bool is_submitted() const { return is_submitted_; }

    /// Calls `action` once the command is submitted, which may be now. It must neither throw nor
    /// block.
    void when_submitted(std::function<void()> action);

    /// Waits until the command has ended, with or without an error.
    void wait() const;

    /// Does not wait, but flushes the devices' queues.
    bool has_ended() const { return is_submitted_ && end_.has_ended(); }

    // These are valid once the command has been submitted.

    const runtime::Event& end() const { return end_; }
    std::span<const runtime::Event> subtasks() const { return subtasks_; }
    base::Clock::time_point submitted_at() const { return submitted_at_; }

    /// Valid once the command has ended. Null if it succeeded.
    std::exception_ptr error() const;

private:
    struct Deferred {
        Command command;
        Dependencies dependencies;
    };

    /// Whether the clEnqueue call is still running, and so can return an error.
    enum class When { within_call, later };

    bool defer_if_blocked(Command& command, Dependencies& dependencies);
    void submit(Command& command, const Dependencies& dependencies, When when) noexcept;
    void issue(Command& command, const Dependencies& dependencies, When when);
    void release_followers();
    void mark_submitted(std::vector<CommandStatePtr>& released);

    std::atomic<bool> is_submitted_ = false;
    std::atomic<bool> has_user_status_ = false;
    base::Clock::time_point submitted_at_;
    base::SmallVector<runtime::Event, 1> subtasks_;
    runtime::Event end_;
    std::exception_ptr submit_error_;

    // One mutex guards these members of all commands.
    std::unique_ptr<Deferred> deferred_;
    std::size_t blockers_ = 0;
    std::vector<CommandStatePtr> followers_;
    std::vector<std::function<void()>> listeners_;
};

/// As `Scheduler::when_ended`, for a deleter or a callback, which has nobody to report an error to.
/// If the scheduler cannot take `action`, this waits for the event and calls `action` itself.
void call_when_ended(const void* thread_group, const runtime::Event& event,
                     const std::function<void()>& action);

}  // namespace polyglaze::icd
