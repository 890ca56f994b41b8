#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

// Keeps objects that threads share usable in a forked child, whatever the parent's other threads
// were doing at the time.

namespace polyglaze::os {

/// While this lives, a fork waits until `mutex` is free, so the child inherits what that protects
/// in a consistent state. Declare it after those members.
///
/// The mutex must be held only briefly, and never while calling the application or a driver, which
/// may themselves fork.
class ForkGuard {
public:
    /// `in_child` drops what belongs to the parent's other threads. It runs while the child has one
    /// thread, and must not throw, lock the mutex, or make or destroy a guard. `mutex` may be null.
    explicit ForkGuard(std::mutex* mutex, std::function<void()> in_child = nullptr);
    ~ForkGuard();

    ForkGuard(const ForkGuard&) = delete;
    ForkGuard& operator=(const ForkGuard&) = delete;
};

/// A mutex that a fork waits for, under the rules of `ForkGuard`. It is for short-lived objects: it
/// costs nothing to make, and a little more to lock.
class ForkSafeMutex {
public:
    void lock();
    bool try_lock();
    void unlock();

    /// Forks no longer wait for later locks, so those may be held while calling a driver.
    void stop_delaying_forks() { delays_forks_ = false; }

private:
    std::mutex mutex_;
    std::atomic<bool> delays_forks_ = true;
    bool holder_delays_forks_ = false;  // `mutex_` guards it.
};

/// For `in_child`: makes the members anew without destroying them. Destroying a thread that does
/// not exist, or a condition variable that one was waiting for, would abort or hang.
template <class... Members>
void abandon(Members&... members) {
    (std::construct_at(&members), ...);
}

/// While any of these lives, a fork waits. Hold one around a call into a library that has locks of
/// its own, such as a compiler. A new one first lets a fork that is already waiting go ahead.
class ForkBlocker {
public:
    ForkBlocker();
    ~ForkBlocker();

    ForkBlocker(const ForkBlocker&) = delete;
    ForkBlocker& operator=(const ForkBlocker&) = delete;
};

}  // namespace polyglaze::os
