#include "drivers/gl/own_context.hpp"

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "base/fail.hpp"
#include "drivers/gl/milestones.hpp"
#include "os/forks.hpp"

namespace polyglaze::gl {
namespace {

using namespace std::chrono_literals;

// Waking a thread takes longer than a small kernel, so each side looks out for a while before it
// sleeps: the context's thread for a caller's next command, and a caller for the device.
constexpr auto vigil_for_commands = 250us;
constexpr auto vigil_for_device = 1500us;
constexpr auto short_pause = 10us;

constexpr std::size_t longest_queue = 4096;

template <class Condition>
bool within(std::chrono::microseconds vigil, const Condition& condition) {
    const auto end = base::Clock::now() + vigil;
    while (!condition() && base::Clock::now() < end) {
        std::this_thread::yield();
    }
    return condition();
}

class OwnContext;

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
        thread_ = std::jthread(&OwnContext::live, this, recipe, std::move(started));
        outcome.get();
    }

    ~OwnContext() override { stop(); }

    OwnContext(const OwnContext&) = delete;
    OwnContext& operator=(const OwnContext&) = delete;

    void call(const Command& command) override {
        auto done = std::make_shared<std::promise<void>>();
        std::future<void> outcome = done->get_future();
        post({.command = std::cref(command), .caller = std::move(done)});
        outcome.get();
    }

    hal::FencePtr queue(Command command, Work work) override {
        auto fence = std::make_shared<OwnFence>(shared_from_this());
        if (post({std::move(command), work, fence}) >= longest_queue) {
            call([](const Session&) {});
        }
        return fence;
    }

    void defer(Command command) noexcept override {
        if (os::is_forked_child()) {
            return;
        }
        const std::scoped_lock lock(mutex_);
        if (!lost_) {
            append({std::move(command)});
        }
    }

    Owner owner() const override { return Owner::polyglaze; }
    bool lost() const override { return lost_; }

    void close() override {
        call([&](const Session& session) {
            session.gl.Finish();
            complete(issued_);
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

    void await(std::uint64_t serial, base::Clock::time_point deadline) {
        const auto ended = [&] { return has_ended(serial); };
        {
            const std::scoped_lock lock(mutex_);
            wanted_ = std::max(wanted_.load(), serial);
        }
        work_arrived_.notify_one();
        if (!within(vigil_for_device, ended)) {
            std::unique_lock lock(mutex_);
            progressed_.wait_until(lock, deadline, ended);
        }
    }

    void require_success(std::uint64_t serial) const {
        if (completed_ < serial) {
            raise_loss();
        }
    }

private:
    struct Entry {
        Command command;
        Work work = Work::kernel;
        std::shared_ptr<OwnFence> fence;
        std::shared_ptr<std::promise<void>> caller;
    };

    [[noreturn]] void raise_loss() const { base::fail(ErrorCode::device_lost, "{}", reason_); }

    void append(Entry entry) {
        entries_.push_back(std::move(entry));
        has_entries_ = true;
        work_arrived_.notify_one();
    }

    /// Returns the length of the queue.
    std::size_t post(Entry entry) {
        const std::scoped_lock lock(mutex_);
        if (lost_) {
            raise_loss();
        }
        if (entry.fence) {
            entry.fence->serial = ++posted_;
        }
        append(std::move(entry));
        return entries_.size();
    }

    void lose(std::string reason) {
        const std::scoped_lock lock(mutex_);
        if (!lost_) {
            reason_ = std::move(reason);
            lost_ = true;
        }
        work_arrived_.notify_one();
        progressed_.notify_all();
    }

    // The rest runs on the context's thread.

    void live(const ContextRecipe& recipe, std::promise<void> started) {
        std::optional<CurrentContext> context;
        std::optional<Session> session;
        try {
            context.emplace(recipe);
            session.emplace(recipe.egl->loader(), Owner::polyglaze);
            started.set_value();
        } catch (...) {
            started.set_exception(std::current_exception());
            return;
        }
        Milestones milestones(session->gl);
        std::vector<Entry> batch;
        while (take(batch, *session)) {
            for (const Entry& entry : batch) {
                run(entry, *session, milestones);
            }
            batch.clear();
            if (const std::uint64_t wanted = std::min(wanted_.load(), issued_);
                !has_ended(wanted)) {
                const std::optional<std::uint64_t> passed = milestones.approach(wanted, issued_);
                if (passed && is_sound(*session)) {
                    complete(*passed);
                }
            }
        }
        // The host may still be using mapped memory, which goes with the context.
        std::unique_lock lock(mutex_);
        work_arrived_.wait(lock, [&] { return stopping_; });
    }

    /// Waits until there is something to do. Returns false when that can never be again.
    bool take(std::vector<Entry>& batch, const Session& session) {
        const auto busy = [&] { return has_entries_ || wanted_ > completed_ || lost_; };
        // A flush starts the device, but costs more than a launch, so it waits for a pause.
        if (!within(short_pause, busy)) {
            session.gl.Flush();
            within(vigil_for_commands, busy);
        }
        std::unique_lock lock(mutex_);
        work_arrived_.wait(lock, busy);
        batch.swap(entries_);
        has_entries_ = false;
        return !batch.empty() || !lost_;
    }

    void run(const Entry& entry, const Session& session, Milestones& milestones) {
        try {
            if (lost_ || (entry.caller && !is_sound(session))) {
                raise_loss();
            }
            if (entry.fence) {
                entry.fence->interval = run_timed(entry.command, entry.work, session);
                issued_ = entry.fence->serial;
            } else {
                session.bindings = {};
                entry.command(session);
            }
            if (entry.work == Work::transfer) {
                milestones.set(issued_);
            }
            if (entry.caller) {
                entry.caller->set_value();
            }
        } catch (const std::exception& error) {
            if (entry.caller) {
                session.gl.GetError();  // The caller hears of it, and nothing else was touched.
                entry.caller->set_exception(std::current_exception());
            } else {
                lose(error.what());
            }
        }
    }

    bool is_sound(const Session& session) {
        if (session.was_reset()) {
            lose("the driver reset the GL context");
        } else if (const GLenum error = session.gl.GetError(); error != GL_NO_ERROR) {
            lose("the GL context failed with " + error_name(error));
        }
        return !lost_;
    }

    void complete(std::uint64_t serial) {
        const std::scoped_lock lock(mutex_);
        completed_ = std::max(completed_.load(), serial);
        progressed_.notify_all();
    }

    // The atomics change under the mutex, and can be read without it.
    std::mutex mutex_;
    std::condition_variable work_arrived_;
    std::condition_variable progressed_;
    std::vector<Entry> entries_;
    std::atomic<bool> has_entries_ = false;
    std::atomic<bool> lost_ = false;
    std::string reason_;
    bool stopping_ = false;

    // Queued commands are numbered from 1.
    std::uint64_t posted_ = 0;
    std::uint64_t issued_ = 0;  // The context's thread alone uses this.
    std::atomic<std::uint64_t> wanted_ = 0;
    std::atomic<std::uint64_t> completed_ = 0;

    std::jthread thread_;
};

void OwnFence::wait() {
    while (!finished()) {
        wait_until(base::Clock::now() + 1h);
    }
    context_->require_success(serial);
}

void OwnFence::wait_until(base::Clock::time_point deadline) {
    context_->await(serial, deadline);
}

bool OwnFence::finished() {
    return context_->has_ended(serial);
}

}  // namespace

ContextPtr start_own_context(const ContextRecipe& recipe) {
    return std::make_shared<OwnContext>(recipe);
}

}  // namespace polyglaze::gl
