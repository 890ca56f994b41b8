#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "os/fork_guard.hpp"

namespace polyglaze::runtime {

/// Threads that start when work needs them and sleep when there is none. Safe from any thread.
///
/// Work comes in groups, and each group has its own allowance of threads. So work that waits for a
/// slow device never keeps a fast device's work from starting.
class WorkerPool {
public:
    using Group = const void*;

    explicit WorkerPool(std::size_t threads_per_group) : threads_per_group_(threads_per_group) {}

    /// Finishes the work that was posted.
    ~WorkerPool();

    WorkerPool(const WorkerPool&) = delete;
    WorkerPool& operator=(const WorkerPool&) = delete;

    /// Queues `work`, which must not throw. If that needs another thread and the process cannot
    /// start one, this raises `out_of_memory` and queues nothing.
    void post(Group group, std::function<void()> work);

    /// Waits until no work is queued or running, but not past `deadline`.
    void wait_until_idle(std::chrono::steady_clock::time_point deadline);

    std::size_t threads_per_group() const { return threads_per_group_; }

private:
    struct Item {
        Group group = nullptr;
        std::function<void()> work;
    };

    struct Backlog {
        std::size_t active = 0;  // The items that are in `queue_` or running.
        std::deque<Item> waiting;
    };

    void start_thread();
    void serve();
    void finish_item_of(Group group);

    std::size_t threads_per_group_;
    std::mutex mutex_;
    std::condition_variable wake_;
    std::condition_variable became_idle_;
    std::deque<Item> queue_;
    std::map<Group, Backlog> groups_;  // Only the groups that have work.
    std::size_t idle_ = 0;
    bool stopping_ = false;
    std::vector<std::thread> threads_;
    os::ForkGuard fork_guard_{
        &mutex_, [this] { os::abandon(wake_, became_idle_, queue_, groups_, idle_, threads_); }};
};

}  // namespace polyglaze::runtime
