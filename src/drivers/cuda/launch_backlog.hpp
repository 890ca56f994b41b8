#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/trace.hpp"
#include "drivers/cuda/program/kernel_launch.hpp"

namespace polyglaze::cuda {

/// The launches for one stream that have been accepted, but not yet given to CUDA.
///
/// CUDA's call for a launch takes the host longer than all our own work for it. So when launches
/// come faster than CUDA takes them, a thread makes those calls while the caller prepares the next.
/// Any other launch is made at once, since waking that thread would delay it.
class LaunchBacklog {
public:
    LaunchBacklog(ContextPtr context, StreamHandle stream);

    /// Launches the kernel now or soon. `is_idle` says that all earlier work is known to have
    /// ended. One thread at a time may call this, with the context current.
    void launch(const KernelLaunch& kernel, base::Clock::time_point now, bool is_idle);

    /// Gives CUDA all launches so far. If it has ever refused one of the backlog, this raises
    /// `device_lost`. Any thread may call it, with the context current.
    void flush();

private:
    bool is_in_burst(base::Clock::time_point now, bool is_idle);
    bool defer(const KernelLaunch& kernel);
    void drain() noexcept;
    void serve(const std::stop_token& stop);

    ContextPtr context_;
    StreamHandle stream_;

    // Only `launch` uses these.
    base::Clock::time_point last_return_;
    base::Clock::duration cost_of_call_{};
    std::size_t burst_length_ = 0;
    std::vector<KernelLaunch> accepted_;  // Recent launches that CUDA has accepted.

    std::mutex mutex_;
    std::condition_variable_any arrived_;
    std::vector<KernelLaunch> waiting_;
    std::atomic<bool> needs_flush_ = false;

    std::mutex drain_mutex_;  // Held while launches are given to CUDA, which keeps their order.
    std::vector<KernelLaunch> draining_;
    std::string failure_;

    std::jthread thread_;
};

}  // namespace polyglaze::cuda
