#include "runtime/scheduling/worker_pool.hpp"

#include <system_error>
#include <utility>

#include "base/fail.hpp"
#include "os/thread_start.hpp"

namespace polyglaze::runtime {

WorkerPool::~WorkerPool() {
    {
        const std::scoped_lock lock(mutex_);
        stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) {
        thread.join();
    }
}

void WorkerPool::post(Group group, std::function<void()> work) {
    std::unique_lock lock(mutex_);
    if (const auto found = groups_.find(group);
        found != groups_.end() && found->second.active == threads_per_group_) {
        found->second.waiting.push_back({group, std::move(work)});
        return;
    }
    if (queue_.size() >= idle_ && !stopping_) {
        start_thread();
    }
    ++groups_[group].active;
    queue_.push_back({group, std::move(work)});
    lock.unlock();
    wake_.notify_one();
}

void WorkerPool::start_thread() {
    try {
        threads_.emplace_back(os::thread_function([this] { serve(); }));
    } catch (const std::system_error& error) {
        base::fail(ErrorCode::out_of_memory, "cannot start a worker thread: {}",
                   error.code().message());
    }
}

void WorkerPool::wait_until_idle(std::chrono::steady_clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    became_idle_.wait_until(lock, deadline, [this] { return groups_.empty(); });
}

/// Queues the group's next waiting item in place of the one that has ended.
void WorkerPool::finish_item_of(Group group) {
    Backlog& backlog = groups_.at(group);
    if (!backlog.waiting.empty()) {
        queue_.push_back(std::move(backlog.waiting.front()));
        backlog.waiting.pop_front();
    } else if (--backlog.active == 0) {
        groups_.erase(group);
        became_idle_.notify_all();
    }
}

void WorkerPool::serve() {
    std::unique_lock lock(mutex_);
    while (true) {
        ++idle_;
        wake_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
        --idle_;
        if (queue_.empty()) {
            return;
        }
        Item item = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        std::exchange(item.work, nullptr)();
        lock.lock();
        finish_item_of(item.group);
    }
}

}  // namespace polyglaze::runtime
