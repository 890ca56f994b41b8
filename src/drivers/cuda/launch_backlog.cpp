#include "drivers/cuda/launch_backlog.hpp"

#include <algorithm>
#include <system_error>

#include "base/fail.hpp"
#include "os/thread_start.hpp"

namespace polyglaze::cuda {

LaunchBacklog::LaunchBacklog(ContextPtr context, StreamHandle stream)
    : context_(std::move(context)), stream_(stream) {}

/// A launch in the backlog cannot report that CUDA refuses it, so one of its shape must have been
/// accepted before.
void LaunchBacklog::launch(const KernelLaunch& kernel, base::Clock::time_point now, bool is_idle) {
    constexpr std::size_t max_accepted = 16;
    const bool was_accepted =
        std::ranges::count(accepted_, kernel.shape(), &KernelLaunch::shape) > 0;
    if (is_in_burst(now, is_idle) && was_accepted && defer(kernel)) {
        last_return_ = now;
        return;
    }
    flush();
    const auto start = base::Clock::now();
    kernel.enqueue(*context_, stream_);
    last_return_ = base::Clock::now();
    cost_of_call_ = last_return_ - start;
    if (!was_accepted) {
        if (accepted_.size() == max_accepted) {
            accepted_.erase(accepted_.begin());
        }
        accepted_.push_back(kernel);
    }
}

/// Whether the last several launches have each come sooner than CUDA's call takes.
bool LaunchBacklog::is_in_burst(base::Clock::time_point now, bool is_idle) {
    constexpr std::size_t shortest_burst = 8;
    // A call that had to wait for room in the stream says nothing about its cost.
    constexpr base::Clock::duration longest_gap = std::chrono::microseconds(10);
    const bool is_soon = now - last_return_ < std::min(cost_of_call_, longest_gap);
    // While the thread is at work, one late launch does not end the burst.
    const bool goes_on = !is_idle && (is_soon || needs_flush_);
    burst_length_ = goes_on ? burst_length_ + 1 : 0;
    return burst_length_ >= shortest_burst;
}

/// Returns false if the backlog is full, or has no thread.
bool LaunchBacklog::defer(const KernelLaunch& kernel) {
    constexpr std::size_t max_waiting = 256;
    if (!thread_.joinable()) {
        try {
            os::require_room_for_thread();
            thread_ = std::jthread([this](const std::stop_token& stop) {
                os::allocate_thread_locals();
                serve(stop);
            });
        } catch (const std::system_error&) {
            return false;
        }
    }
    const std::scoped_lock lock(mutex_);
    if (waiting_.size() >= max_waiting) {
        return false;
    }
    waiting_.push_back(kernel);
    if (!needs_flush_.exchange(true)) {
        arrived_.notify_one();
    }
    return true;
}

void LaunchBacklog::flush() {
    if (needs_flush_) {
        drain();
        const std::scoped_lock lock(drain_mutex_);
        if (!failure_.empty()) {
            base::fail(ErrorCode::device_lost, "{}", failure_);
        }
    }
}

/// Launches what is waiting now. After a failure it drops that, since it may depend on the gap.
void LaunchBacklog::drain() noexcept {
    const std::scoped_lock order(drain_mutex_);
    {
        const std::scoped_lock lock(mutex_);
        draining_.swap(waiting_);
    }
    try {
        for (const KernelLaunch& kernel : draining_) {
            if (failure_.empty()) {
                kernel.enqueue(*context_, stream_);
            }
        }
    } catch (const std::exception& error) {
        failure_ = error.what();
        context_->note_loss();
        // Whoever learns of the failure may free its memory.
        api().cuStreamSynchronize(stream_);
    }
    draining_.clear();
    const std::scoped_lock lock(mutex_);
    needs_flush_ = !waiting_.empty() || !failure_.empty();
}

void LaunchBacklog::serve(const std::stop_token& stop) {
    const Context::Scope scope(*context_);
    std::unique_lock lock(mutex_);
    while (arrived_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
        lock.unlock();
        drain();
        lock.lock();
    }
}

}  // namespace polyglaze::cuda
