#include "drivers/native/thread_pool.hpp"

#include <algorithm>
#include <thread>

#include "base/lazy.hpp"
#include "base/object_pool.hpp"
#include "base/trace.hpp"
#include "os/environment.hpp"
#include "os/resource_limits.hpp"
#include "os/thread_start.hpp"

namespace polyglaze::native {
namespace {

constexpr unsigned max_threads = 1024;

/// With less work than this for each thread, handing it over costs more than it saves.
constexpr double min_seconds_per_thread = 10e-6;

/// A process that has had less work to share than this starts no helper.
constexpr double seconds_worth_a_start = 2e-3;

/// How long a thread polls before it sleeps. Waking it takes longer than a small launch.
constexpr std::chrono::microseconds polling_time{100};

/// Returns whether the condition came true within the polling time.
template <class Condition>
bool poll_briefly(const Condition& condition) {
    const auto deadline = base::Clock::now() + polling_time;
    while (!condition()) {
        if (base::Clock::now() > deadline) {
            return false;
        }
        std::this_thread::yield();
    }
    return true;
}

}  // namespace

ThreadPool::Invitation::Invitation(ThreadPool& pool, Work& work, unsigned helpers)
    : pool_(pool), work_(work), wanted_(helpers) {
    {
        const std::scoped_lock lock(pool.mutex_);
        pool.start_helpers(helpers);
        pool.invitations_.push_back(this);
    }
    ++pool.invitations_made_;
    for (unsigned helper = 0; helper < helpers; ++helper) {
        pool.invited_.notify_one();
    }
}

ThreadPool::Invitation::~Invitation() {
    {
        const std::scoped_lock lock(pool_.mutex_);
        base::erase_if(pool_.invitations_, [this](const Invitation* one) { return one == this; });
    }
    const auto have_all_left = [this] { return helping_ == 0; };
    if (!poll_briefly(have_all_left)) {
        std::unique_lock lock(pool_.mutex_);
        pool_.helper_left_.wait(lock, have_all_left);
    }
}

ThreadPool::ThreadPool()
    : limit_from_environment_(os::environment_number("POLYGLAZE_THREADS", "threads").value_or(0)),
      quota_(os::cores_in_quota()) {}

ThreadPool& ThreadPool::of_process() {
    static base::Lazy<ThreadPool> pool;
    return pool.get();
}

unsigned ThreadPool::thread_limit() const {
    const unsigned chosen = chosen_limit_;
    if (const unsigned limit = chosen != 0 ? chosen : limit_from_environment_; limit != 0) {
        return std::min(limit, max_threads);
    }
    return std::min(os::cores_in_affinity(), quota_.value_or(max_threads));
}

unsigned ThreadPool::threads_for(double seconds, std::uint64_t parts) const {
    const double useful = std::min(seconds / min_seconds_per_thread, static_cast<double>(parts));
    if (useful < 2 || (helpers_ == 0 && lone_seconds_ + seconds < seconds_worth_a_start)) {
        return 1;
    }
    return static_cast<unsigned>(std::min<double>(useful, thread_limit()));
}

void ThreadPool::note_lone_work(double seconds) {
    if (helpers_ == 0 && seconds >= 2 * min_seconds_per_thread) {
        lone_seconds_ += seconds;
    }
}

void ThreadPool::start_helpers(unsigned count) {
    try {
        for (; helpers_ < count; ++helpers_) {
            std::thread(os::thread_function([this] { serve(); })).detach();
        }
    } catch (const std::exception&) {
        // The work is done with the threads that there are.
    }
}

void ThreadPool::serve() {
    os::adopt_process_affinity();
    std::unique_lock lock(mutex_);
    while (true) {
        const Invitation& invitation = wait_for_invitation(lock);
        --invitation.wanted_;
        ++invitation.helping_;
        lock.unlock();
        invitation.work_.help();
        lock.lock();
        invitation.wanted_ = 0;
        // The invitation may be destroyed as soon as its count is 0.
        if (--invitation.helping_ == 0) {
            helper_left_.notify_all();
        }
    }
}

const ThreadPool::Invitation& ThreadPool::wait_for_invitation(std::unique_lock<std::mutex>& lock) {
    const auto wants_help = [](const Invitation* invitation) { return invitation->wanted_ > 0; };
    for (bool polls = true;;) {
        const std::uint64_t seen = invitations_made_;
        if (const auto open = std::ranges::find_if(invitations_, wants_help);
            open != invitations_.end()) {
            return **open;
        }
        if (polls) {
            lock.unlock();
            polls = poll_briefly([&] { return invitations_made_ != seen; });
            lock.lock();
        } else {
            invited_.wait(lock);
            polls = true;
        }
    }
}

/// A forked child has no helpers, and starts its own when it needs them.
void ThreadPool::forget_helpers() {
    os::abandon(invited_, helper_left_, invitations_, helpers_, lone_seconds_);
}

}  // namespace polyglaze::native
