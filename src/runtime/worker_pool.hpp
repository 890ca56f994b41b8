#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace polyglaze::runtime {

/// Threads that start when work needs them and sleep when there is none. Safe from any thread.
class WorkerPool {
public:
    explicit WorkerPool(std::size_t most_threads) : most_threads_(most_threads) {}

    /// Finishes the work that was posted.
    ~WorkerPool();

    WorkerPool(const WorkerPool&) = delete;
    WorkerPool& operator=(const WorkerPool&) = delete;

    /// `work` must not throw.
    void post(std::function<void()> work);

    /// Waits until no work is queued or running, but not past `deadline`.
    void wait_until_idle(std::chrono::steady_clock::time_point deadline);

    std::size_t most_threads() const { return most_threads_; }

private:
    void serve();

    std::size_t most_threads_;
    std::mutex mutex_;
    std::condition_variable wake_;
    std::condition_variable became_idle_;
    std::deque<std::function<void()>> queue_;
    std::size_t idle_ = 0;
    bool stopping_ = false;
    std::vector<std::thread> threads_;
};

}  // namespace polyglaze::runtime
