#include "runtime/worker_pool.hpp"

#include <system_error>
#include <utility>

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

void WorkerPool::post(std::function<void()> work) {
    std::unique_lock lock(mutex_);
    if (queue_.size() >= idle_ && threads_.size() < most_threads_ && !stopping_) {
        try {
            threads_.emplace_back([this] { serve(); });
        } catch (const std::system_error&) {
            // The process may start no more threads. With none of our own, the caller is the pool.
            if (threads_.empty()) {
                lock.unlock();
                work();
                return;
            }
        }
    }
    queue_.push_back(std::move(work));
    lock.unlock();
    wake_.notify_one();
}

void WorkerPool::wait_until_idle(std::chrono::steady_clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    became_idle_.wait_until(lock, deadline,
                            [this] { return queue_.empty() && idle_ == threads_.size(); });
}

void WorkerPool::serve() {
    std::unique_lock lock(mutex_);
    while (true) {
        ++idle_;
        became_idle_.notify_all();
        wake_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
        --idle_;
        if (queue_.empty()) {
            return;
        }
        std::function<void()> work = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        std::exchange(work, nullptr)();
        lock.lock();
    }
}

}  // namespace polyglaze::runtime
