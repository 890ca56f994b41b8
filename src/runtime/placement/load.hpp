#pragma once

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/trace.hpp"
#include "os/fork_guard.hpp"

namespace polyglaze::runtime {

/// The chunks of work that device groups have given to one device, and that it has not finished.
/// Safe from any thread.
class Load {
public:
    void add(double expected_seconds) {
        const std::scoped_lock lock(mutex_);
        if (chunks_++ == 0) {
            since_ = base::Clock::now();
        }
        seconds_ += expected_seconds;
    }

    /// Notes the end of a chunk. Returns how long the device has worked since it finished the last.
    double remove(double expected_seconds) {
        const std::scoped_lock lock(mutex_);
        const base::Interval spent{since_, base::Clock::now()};
        since_ = spent.end;
        seconds_ = --chunks_ == 0 ? 0 : seconds_ - expected_seconds;
        return spent.seconds();
    }

    /// How long the device can be expected to stay busy. A device that is overdue by some time is
    /// assumed to need that much more.
    double seconds_left() {
        const std::scoped_lock lock(mutex_);
        const double spent = base::Interval{since_, base::Clock::now()}.seconds();
        return chunks_ == 0 ? 0 : std::abs(seconds_ - spent);
    }

private:
    std::mutex mutex_;
    std::size_t chunks_ = 0;
    double seconds_ = 0;
    base::Clock::time_point since_;
    os::ForkGuard fork_guard_{&mutex_, [this] { os::abandon(chunks_, seconds_); }};
};

}  // namespace polyglaze::runtime
