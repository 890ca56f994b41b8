#include "os/forks.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "os/fork_guard.hpp"

namespace polyglaze::os {
namespace {

std::atomic<bool> has_loaded_drivers = false;

// These change only while a child has one thread, so they need no lock.
std::uint32_t forks_so_far = 0;
bool was_forked_after_drivers = false;

/// All guards and blockers.
class ForkRegistry {
public:
    struct Guarded {
        std::mutex* mutex = nullptr;
        std::function<void()> in_child;
    };

    void add(const ForkGuard* guard, Guarded guarded) {
        const std::scoped_lock lock(mutex_);
        guards_.emplace(guard, std::move(guarded));
    }

    void remove(const ForkGuard* guard) {
        const std::scoped_lock lock(mutex_);
        guards_.erase(guard);
    }

    void count_blockers(int change) {
        const std::scoped_lock lock(mutex_);
        blockers_ += change;
    }

    /// Takes all locks or none, and tries again until it has all. So the locks need no order.
    void lock_all() {
        ++waiting_forks_;
        while (!try_lock_all()) {
            std::this_thread::sleep_for(retry_interval);
        }
        --waiting_forks_;
    }

    /// Without this, blockers that overlap could keep a fork waiting forever. The wait is limited,
    /// since the fork may be waiting for a blocker that needs the caller to go on.
    void yield_to_forks() const {
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
        while (waiting_forks_ > 0 && std::chrono::steady_clock::now() < deadline) {
            std::this_thread::sleep_for(retry_interval);
        }
    }

    void unlock_all() { unlock_before(guards_.end()); }

    void recover_in_child() {
        waiting_forks_ = 0;
        for (const auto& [guard, guarded] : guards_) {
            if (guarded.in_child) {
                guarded.in_child();
            }
        }
    }

private:
    using Guards = std::map<const ForkGuard*, Guarded>;

    static constexpr std::chrono::microseconds retry_interval{100};

    bool try_lock_all() {
        mutex_.lock();
        auto next = guards_.begin();
        while (next != guards_.end() &&
               (next->second.mutex == nullptr || next->second.mutex->try_lock())) {
            ++next;
        }
        if (next == guards_.end() && blockers_ == 0) {
            return true;
        }
        unlock_before(next);
        return false;
    }

    void unlock_before(Guards::iterator end) {
        for (auto locked = guards_.begin(); locked != end; ++locked) {
            if (locked->second.mutex != nullptr) {
                locked->second.mutex->unlock();
            }
        }
        mutex_.unlock();
    }

    std::mutex mutex_;
    Guards guards_;
    int blockers_ = 0;
    std::atomic<int> waiting_forks_ = 0;
};

ForkRegistry& fork_registry() {
    static base::Immortal<ForkRegistry> registry;
    return *registry;
}

void after_fork_in_child() {
    ++forks_so_far;
    was_forked_after_drivers = has_loaded_drivers;
    fork_registry().recover_in_child();
    fork_registry().unlock_all();
}

[[gnu::constructor]] void watch_forks_on_loading() {
    fork_registry();
    pthread_atfork([] { fork_registry().lock_all(); }, [] { fork_registry().unlock_all(); },
                   after_fork_in_child);
}

}  // namespace

std::uint32_t fork_generation() noexcept {
    return forks_so_far;
}

void forbid_drivers_after_fork() noexcept {
    has_loaded_drivers = true;
}

bool are_drivers_forbidden() noexcept {
    return was_forked_after_drivers;
}

void require_drivers_allowed() {
    if (was_forked_after_drivers) {
        base::fail(ErrorCode::unsupported,
                   "this process was forked after Polyglaze had started its drivers, of which only "
                   "'native' survives a fork; use that, fork before the first use, or start a new "
                   "program");
    }
}

ForkGuard::ForkGuard(std::mutex* mutex, std::function<void()> in_child) {
    fork_registry().add(this, {mutex, std::move(in_child)});
}

ForkGuard::~ForkGuard() {
    fork_registry().remove(this);
}

// Polls, so that only the holder delays a fork. A waiting thread must not, since the holder may by
// now be in a driver that forks.
void ForkSafeMutex::lock() {
    while (delays_forks_) {
        if (try_lock()) {
            return;
        }
        std::this_thread::yield();
    }
    mutex_.lock();
}

// Counts the holder as a blocker. Unlike a `ForkBlocker`, it does not first yield to a waiting
// fork: the caller may hold a guarded mutex, which that fork needs.
bool ForkSafeMutex::try_lock() {
    if (!delays_forks_) {
        return mutex_.try_lock();
    }
    fork_registry().count_blockers(1);
    if (!mutex_.try_lock()) {
        fork_registry().count_blockers(-1);
        return false;
    }
    holder_delays_forks_ = true;
    return true;
}

void ForkSafeMutex::unlock() {
    const bool delayed_forks = std::exchange(holder_delays_forks_, false);
    mutex_.unlock();
    if (delayed_forks) {
        fork_registry().count_blockers(-1);
    }
}

ForkBlocker::ForkBlocker() {
    fork_registry().yield_to_forks();
    fork_registry().count_blockers(1);
}

ForkBlocker::~ForkBlocker() {
    fork_registry().count_blockers(-1);
}

}  // namespace polyglaze::os
