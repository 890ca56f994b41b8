#include "drivers/gl/context/own_context.hpp"

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "base/exit_blocker.hpp"
#include "base/fail.hpp"
#include "drivers/gl/context/batch.hpp"
#include "drivers/gl/context/own_session.hpp"
#include "drivers/gl/context/sync_points.hpp"
#include "os/forks.hpp"

namespace polyglaze::gl {
namespace {

using namespace std::chrono_literals;

// Waking a thread takes longer than a small kernel, so each side spins for a while before it
// sleeps: the context's thread while it waits for a command, and a caller while it waits for the
// device.
constexpr auto spin_for_commands = 250us;
constexpr auto spin_for_device = 1500us;
constexpr auto spin_before_flush = 10us;

/// A caller that finds this many requests queued waits for them, which bounds the queue's memory.
constexpr std::size_t longest_queue = 4096;

template <class Condition>
bool spin_until(const Condition& condition, std::chrono::microseconds timeout) {
    const auto end = base::Clock::now() + timeout;
    while (!condition() && base::Clock::now() < end) {
        std::this_thread::yield();
    }
    return condition();
}

class OwnContext;

/// Commands run in order, so a fence is only the serial number of a hand-over.
class OwnFence final : public hal::Fence {
public:
    explicit OwnFence(std::shared_ptr<OwnContext> context) : context_(std::move(context)) {}

    void wait() override;
    void wait_until(base::Clock::time_point deadline) override;
    bool finished() override;

    bool follows(const Fence& earlier) const override {
        return static_cast<const OwnFence&>(earlier).serial <= serial;
    }

    base::Interval timing() override {
        wait();
        return interval;
    }

    std::uint64_t serial = 0;
    base::Interval interval;

private:
    std::shared_ptr<OwnContext> context_;
};

class OwnContext final : public Context, public std::enable_shared_from_this<OwnContext> {
public:
    explicit OwnContext(const ContextRecipe& recipe) {
        std::promise<void> started;
        std::future<void> outcome = started.get_future();
        thread_ = std::jthread(&OwnContext::thread_main, this, recipe, std::move(started));
        outcome.get();
    }

    ~OwnContext() override { stop(); }

    OwnContext(const OwnContext&) = delete;
    OwnContext& operator=(const OwnContext&) = delete;

    void call(const Function& function) override {
        Call pending{function};
        std::unique_lock lock(mutex_);
        require_not_lost();
        append(&pending);
        call_returned_.wait(lock, [&] { return pending.has_returned; });
        require_not_lost();
        if (pending.error) {
            std::rethrow_exception(pending.error);
        }
    }

    hal::FencePtr queue(const Encoder& encode, Work work) override {
        auto fence = hal::make_fence<OwnFence>(shared_from_this());
        std::unique_lock lock(mutex_);
        require_not_lost();
        const std::size_t first = incoming_.commands.size();
        encode(incoming_.commands);
        fence->serial = posted_ + 1;
        append(Submission{{first, incoming_.commands.size()}, work, fence});
        ++posted_;
        if (incoming_.requests.size() >= longest_queue) {
            lock.unlock();
            call([](const Session&) {});
        }
        return fence;
    }

    void defer(Function function) noexcept override {
        if (os::are_drivers_forbidden()) {
            return;
        }
        const std::scoped_lock lock(mutex_);
        if (lost_) {
            return;
        }
        if (!incoming_.exit_blocker) {
            incoming_.exit_blocker = std::make_unique<base::ExitBlocker>(thread_.get_id());
        }
        append(std::move(function));
    }

    Owner owner() const override { return Owner::polyglaze; }
    bool lost() const override { return lost_; }

    void close() override {
        call([&](const Session& session) {
            session.gl.Finish();
            run_or_lose([&] { complete_if_sound(issued_); });
        });
    }

    void stop() noexcept override {
        {
            const std::scoped_lock lock(mutex_);
            stopping_ = true;
        }
        lose("the device was released");
        if (thread_.joinable()) {
            thread_.join();
        }
    }

    bool has_ended(std::uint64_t serial) const { return completed_ >= serial || lost_; }

    void wait_for(std::uint64_t serial, base::Clock::time_point deadline) {
        const auto ended = [&] { return has_ended(serial); };
        {
            const std::scoped_lock lock(mutex_);
            awaited_ = std::max(awaited_.load(), serial);
        }
        work_arrived_.notify_one();
        if (!spin_until(ended, spin_for_device)) {
            std::unique_lock lock(mutex_);
            progressed_.wait_until(lock, deadline, ended);
        }
    }

    /// For a serial that has ended: raises the loss, if the context was lost before it completed.
    void require_success(std::uint64_t serial) const {
        if (completed_ < serial) {
            require_not_lost();
        }
    }

private:
    /// Commands of the batch that share a fence.
    struct Submission {
        Batch::Range commands;
        Work work;
        std::shared_ptr<OwnFence> fence;
    };

    /// A function whose caller waits. It lies on that caller's stack.
    struct Call {
        const Function& function;
        std::exception_ptr error;
        bool has_returned = false;
    };

    /// What callers hand to the thread. A bare `Function` is a deferred one.
    using Request = std::variant<Submission, Call*, Function>;

    /// Callers fill one of these while the thread runs the other. Both keep their storage.
    struct RequestQueue {
        RequestQueue() { requests.reserve(64); }

        std::vector<Request> requests;
        Batch commands;

        /// Makes the exit wait for the deferred functions among the requests. They have no fence,
        /// and a driver that is torn down during one can crash.
        std::unique_ptr<base::ExitBlocker> exit_blocker;
    };

    void require_not_lost() const {
        if (lost_) {
            base::fail(ErrorCode::device_lost, "{}", loss_reason_);
        }
    }

    /// The caller holds the mutex.
    template <class Kind>
    void append(Kind request) {
        incoming_.requests.emplace_back(std::move(request));
        has_requests_ = true;
        work_arrived_.notify_one();
    }

    void lose(std::string reason) {
        const std::scoped_lock lock(mutex_);
        if (!lost_) {
            loss_reason_ = std::move(reason);
            lost_ = true;
        }
        work_arrived_.notify_one();
        progressed_.notify_all();
    }

    // The functions below run on the context's thread.

    void thread_main(const ContextRecipe& recipe, std::promise<void> started) {
        try {
            own_.emplace(recipe);
            sync_points_.emplace(own_->get().gl);
            started.set_value();
        } catch (...) {
            own_.reset();
            started.set_exception(std::current_exception());
            return;
        }
        const Session& session = own_->get();
        while (take_requests()) {
            for (const Request& request : running_.requests) {
                std::visit([&](const auto& each) { this->run(each, session); }, request);
            }
            running_.requests.clear();
            running_.commands.clear();
            run_or_lose([&] { poll_device(); });
            flush_if_needed(session);
            running_.exit_blocker.reset();
        }
        // The context must stay until the device stops: the host may still use its mapped memory.
        std::unique_lock lock(mutex_);
        work_arrived_.wait(lock, [&] { return stopping_; });
        sync_points_.reset();
        own_.reset();
    }

    bool has_work() const { return has_requests_ || awaited_ > completed_ || lost_; }

    /// Sends deletions to the device at once, and commands only in a pause, since a flush costs
    /// more than a launch. An idle context is not flushed, since the process may be exiting.
    void flush_if_needed(const Session& session) {
        const auto pauses = [this] {
            return !spin_until([this] { return has_work(); }, spin_before_flush);
        };
        if (running_.exit_blocker || (issued_ > completed_ && pauses())) {
            session.gl.Flush();
        }
    }

    /// Waits until there is something to do. Returns false once the context is lost and every
    /// request has been answered.
    bool take_requests() {
        const auto has_work = [this] { return this->has_work(); };
        spin_until(has_work, spin_for_commands);
        std::unique_lock lock(mutex_);
        work_arrived_.wait(lock, has_work);
        std::swap(running_, incoming_);
        has_requests_ = false;
        return !running_.requests.empty() || !lost_;
    }

    void run(const Submission& submission, const Session& session) {
        run_or_lose([&] {
            submission.fence->interval =
                running_.commands.run(session, submission.commands, submission.work.timed);
            issued_ = submission.fence->serial;
            if (submission.work.transfers) {
                sync_points_->insert(issued_);
            }
        });
    }

    void run(const Function& deferred, const Session& session) {
        run_or_lose([&] {
            session.bindings = {};
            deferred(session);
        });
    }

    void run(Call* call, const Session& session) {
        // An earlier command may fail only when it is flushed. That must not pass for this call's
        // error, which harms nothing else.
        run_or_lose([&] {
            if (issued_ > completed_) {
                session.gl.Flush();
            }
            own_->require_no_error();
        });
        run_or_lose([&] {
            session.bindings = {};
            call->error = own_->error_of(call->function);
        });
        const std::scoped_lock lock(mutex_);
        call->has_returned = true;
        call_returned_.notify_all();
    }

    /// For work that has no caller to raise an error to.
    template <class Action>
    void run_or_lose(const Action& action) {
        try {
            if (!lost_) {
                action();
            }
        } catch (const std::exception& error) {
            lose(error.what());
        }
    }

    /// If somebody waits for a fence, finds out how far the device has come.
    void poll_device() {
        const std::uint64_t wanted = std::min(awaited_.load(), issued_);
        if (has_ended(wanted)) {
            return;
        }
        if (const std::optional<std::uint64_t> passed = sync_points_->poll(wanted, issued_)) {
            complete_if_sound(*passed);
        } else {
            own_->require_no_reset();  // After a reset, a sync object may never be signaled.
        }
    }

    /// A sync object is also signaled when the commands before it have failed or been dropped.
    void complete_if_sound(std::uint64_t serial) {
        own_->require_no_error();
        const std::scoped_lock lock(mutex_);
        completed_ = std::max(completed_.load(), serial);
        progressed_.notify_all();
    }

    // The mutex guards these. The atomics change under it, and may be read without it.
    std::mutex mutex_;
    std::condition_variable work_arrived_;
    std::condition_variable progressed_;
    std::condition_variable call_returned_;
    RequestQueue incoming_;
    std::atomic<bool> has_requests_ = false;
    std::atomic<bool> lost_ = false;
    std::string loss_reason_;  // It never changes once `lost_` is set.
    bool stopping_ = false;

    // Submissions are numbered from 1. These are the latest that callers have handed over, that
    // somebody waits for, and that the device is known to have done.
    std::uint64_t posted_ = 0;
    std::atomic<std::uint64_t> awaited_ = 0;
    std::atomic<std::uint64_t> completed_ = 0;

    // Only the context's thread uses these.
    RequestQueue running_;
    std::optional<OwnSession> own_;
    std::optional<SyncPoints> sync_points_;
    std::uint64_t issued_ = 0;  // The latest submission whose GL calls have been made.

    std::jthread thread_;
};

void OwnFence::wait() {
    while (!finished()) {
        wait_until(base::Clock::now() + 1h);
    }
    context_->require_success(serial);
}

void OwnFence::wait_until(base::Clock::time_point deadline) {
    context_->wait_for(serial, deadline);
}

bool OwnFence::finished() {
    return context_->has_ended(serial);
}

}  // namespace

ContextPtr start_own_context(const ContextRecipe& recipe) {
    return std::make_shared<OwnContext>(recipe);
}

}  // namespace polyglaze::gl
