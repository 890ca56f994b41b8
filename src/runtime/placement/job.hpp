#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <optional>
#include <vector>

#include "os/forks.hpp"
#include "runtime/scheduling/task.hpp"

namespace polyglaze::runtime {

/// What became of a task. Its fields are written before `set`, and read after it.
class Outcome {
public:
    void set() {
        const std::scoped_lock lock(mutex_);
        is_set_ = true;
        changed_.notify_all();
    }

    bool is_set() const { return is_set_; }

    const Outcome& await() {
        os::require_not_forked();
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return is_set(); });
        return *this;
    }

    std::weak_ptr<Device> device;  ///< An event does not keep an adopted context alive.

    /// The task's own work. If it queued none, that of its predecessors.
    base::SmallVector<QueuedWork, 1> ends;
    base::Interval on_host;
    std::exception_ptr error;

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<bool> is_set_ = false;
};

/// A task from its submission until it is issued. With nothing to run, it is a junction: it ends
/// when its predecessors have, and the work that touches its buffers.
struct Job {
    Job() = default;
    Job(Task&& work, std::vector<Access>&& used)
        : task(std::move(work)), accesses(std::move(used)) {}

    Task task;
    std::vector<Access> accesses;
    Outcome outcome;
    std::optional<Device::Use> use;
    bool holds_buffers = false;
    bool is_timed = false;
    bool spoils_on_failure = true;

    /// For a job that its own thread carries out: tells that thread that its turn has come.
    std::optional<std::promise<void>> turn;

    // The scheduler's mutex guards these, and the setting of the outcome.
    std::size_t blockers = 0;
    std::vector<std::shared_ptr<Job>> followers;
};

using JobPtr = std::shared_ptr<Job>;

}  // namespace polyglaze::runtime
