#pragma once

#include <atomic>
#include <functional>

#include "command.hpp"

namespace polyglaze::icd {

class Step;
using StepPtr = std::shared_ptr<Step>;
using Steps = base::SmallVector<StepPtr, 2>;

/// A command's place among the others. Any of the steps may be null.
struct Order {
    Steps waits;       ///< If one of these has failed, the command is not run.
    StepPtr previous;  ///< The command ends no sooner than this.

    /// What must have ended, with the waits, before the application's memory is read.
    StepPtr floor;

    /// Whether it may start before `previous` and the waits, as far as its buffers allow.
    bool overtakes = false;
};

/// The progress of a command, or of a user event. Safe from any thread.
///
/// The scheduler keeps the order in which tasks are submitted. So a step is submitted only after
/// those that it follows; that is at once, unless a user event holds one of them back.
class Step : public std::enable_shared_from_this<Step> {
public:
    /// Raises the error if a device refuses the command within this call.
    void start(Command&& command, Order&& order);

    /// For a user event. Returns false if it has been done before.
    bool conclude(cl_int status);

    bool is_submitted() const { return is_submitted_; }

    /// Calls `action`, which must neither throw nor block, now or when it is submitted.
    void when_submitted(std::function<void()> action);

    /// Waits until it has ended, well or not.
    void wait() const;

    /// Does not wait, but has the devices start on it.
    bool has_ended() const { return is_submitted_ && end_.has_ended(); }

    // Once it has been submitted:

    const runtime::Event& end() const { return end_; }
    std::span<const runtime::Event> pieces() const { return pieces_; }
    base::Clock::time_point submitted_at() const { return submitted_at_; }

    /// Once it has ended: null if all went well.
    std::exception_ptr error() const;

private:
    struct Plan {
        Command command;
        Order order;
    };

    /// Whether the call that queued the command is still there to be told of a refusal.
    enum class When { within_call, later };

    bool hold_back(Command& command, Order& order);
    void submit(Command& command, const Order& order, When when) noexcept;
    void issue(Command& command, const Order& order, When when);
    void announce();
    void mark_submitted(std::vector<StepPtr>& released);

    std::atomic<bool> is_submitted_ = false;
    std::atomic<bool> is_concluded_ = false;
    base::Clock::time_point submitted_at_;
    base::SmallVector<runtime::Event, 1> pieces_;
    runtime::Event end_;
    std::exception_ptr refusal_;

    // One mutex guards these in all steps.
    std::unique_ptr<Plan> held_back_;
    std::size_t blockers_ = 0;
    std::vector<StepPtr> followers_;
    std::vector<std::function<void()>> listeners_;
};

}  // namespace polyglaze::icd
