#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "os/forks.hpp"
#include "runtime/scheduling/task.hpp"

// The scheduler's record of a submitted task.

namespace polyglaze::runtime {

/// A flag that is set once, and that threads can wait for. Unlike a promise, it allocates nothing.
class OneShotFlag {
public:
    void set() {
        const std::scoped_lock lock(mutex_);
        is_set_ = true;
        changed_.notify_all();
    }

    bool is_set() const { return is_set_; }

    void wait() {
        if (!is_set()) {
            std::unique_lock lock(mutex_);
            changed_.wait(lock, [this] { return is_set(); });
        }
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<bool> is_set_ = false;
};

/// What became of a task. The fields are written before `known` is set, and read only after that.
struct Outcome {
    const Outcome& await() {
        require_not_orphaned();
        known.wait();
        return *this;
    }

    /// Whether the task is a parent process's, and this child cannot learn of its end: it had not
    /// been issued at the fork, or its work is with a vendor's driver.
    bool is_orphaned() const;

    /// Raises `unsupported` for such a task.
    void require_not_orphaned() const;

    /// Adds work that the task ends with. Only the last work in each of a device's queues is kept.
    void end_with(const QueuedWork& other);

    /// Whether this is known to end no sooner than `other`.
    bool ends_after(const Outcome& other) const;

    OneShotFlag known;
    std::weak_ptr<Device> device;  ///< Weak, so that an event keeps no adopted context alive.

    /// The task's own queued work. If it queued none, the work of its predecessors.
    base::PooledVector<QueuedWork, 1> work;
    base::Interval host_time;  ///< When a host task ran.
    std::exception_ptr error;
    std::uint32_t fork_generation = os::fork_generation();
};

/// A task from its submission until it is issued. Events keep it for its outcome after that.
struct Job {
    Job(Task&& submitted, Accesses&& declared)
        : task(std::move(submitted)), accesses(std::move(declared)) {}

    /// The device that the job runs on or serves. Null for a plain host task.
    const DevicePtr& related_device() const { return task.device ? task.device : task.serves; }

    Task task;
    Accesses accesses;
    Outcome outcome;
    std::optional<Device::Use> use;
    bool protects_buffers = false;  ///< Whether it counts among its buffers' active jobs.
    bool is_timed = false;
    bool poisons_on_failure = true;

    /// Set if the job needed a worker thread and none could be started. It then only fails.
    std::exception_ptr start_error;

    /// For a job that the submitting thread executes: set once it has no blockers left.
    std::optional<OneShotFlag> unblocked;

    // The scheduler's mutex guards these, and the setting of `outcome.known`.
    std::size_t blockers = 0;  ///< The jobs that must be issued before this one.
    std::vector<std::shared_ptr<Job>> followers;
};

using JobPtr = std::shared_ptr<Job>;

}  // namespace polyglaze::runtime
