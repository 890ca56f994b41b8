#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>

#include "base/small_vector.hpp"
#include "os/fork_guard.hpp"

// The threads that help the application's threads with their launches.

namespace polyglaze::native {

/// A launch never waits for a helper to arrive: the thread that launches works too, and would
/// finish alone. So it does no harm if helpers are asleep, busy with other launches, or cannot be
/// started. Safe from any thread. Its threads never end, so it must not be destroyed once it has
/// any.
class ThreadPool {
public:
    class Work {
    public:
        virtual ~Work() = default;

        /// Returns when nothing is left to take. Several threads call it at once.
        virtual void help() noexcept = 0;
    };

    /// While this lives, up to `helpers` threads join in the work. The destructor waits for those
    /// that have.
    class Invitation {
    public:
        Invitation(ThreadPool& pool, Work& work, unsigned helpers);
        ~Invitation();

        Invitation(const Invitation&) = delete;
        Invitation& operator=(const Invitation&) = delete;

    private:
        friend class ThreadPool;

        ThreadPool& pool_;
        Work& work_;

        // These change only under the pool's mutex.
        mutable unsigned wanted_;
        mutable std::atomic<unsigned> helping_ = 0;
    };

    /// Raises `invalid_argument` if POLYGLAZE_THREADS is not a number.
    ThreadPool();

    static ThreadPool& of_process();

    /// The most threads that work on one launch, the one that launches included.
    unsigned thread_limit() const;

    /// 0 stands for the default: POLYGLAZE_THREADS, or else what the affinity and the quota allow.
    void set_thread_limit(unsigned count) { chosen_limit_ = count; }

    /// The threads that are worth using for work that would take one thread so long, and that has
    /// so many parts.
    unsigned threads_for(double seconds, std::uint64_t parts) const;

    /// Notes work that one thread did alone. Helpers are first started when enough has added up.
    void note_lone_work(double seconds);

private:
    void start_helpers(unsigned count);
    void serve();
    const Invitation& wait_for_invitation(std::unique_lock<std::mutex>& lock);
    void forget_helpers();

    unsigned limit_from_environment_;
    std::optional<unsigned> quota_;
    std::atomic<unsigned> chosen_limit_ = 0;
    std::atomic<double> lone_seconds_ = 0;
    std::atomic<std::uint64_t> invitations_made_ = 0;

    std::mutex mutex_;
    std::condition_variable invited_;
    std::condition_variable helper_left_;
    base::SmallVector<const Invitation*, 16> invitations_;  // The oldest comes first.
    std::atomic<unsigned> helpers_ = 0;
    os::ForkGuard fork_guard_{&mutex_, [this] { forget_helpers(); }};
};

}  // namespace polyglaze::native
