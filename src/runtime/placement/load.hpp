#pragma once

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/trace.hpp"

namespace polyglaze::runtime {

/// The automatically placed work that a device has been given and has not finished. Safe from any
/// thread.
class Load {
public:
    void add(double expected_seconds) {
        const std::scoped_lock lock(mutex_);
        if (pieces_++ == 0) {
            since_ = base::Clock::now();
        }
        seconds_ += expected_seconds;
    }

    /// Returns the time that the device has worked since it last finished a piece.
    double remove(double expected_seconds) {
        const std::scoped_lock lock(mutex_);
        const base::Interval spent{since_, base::Clock::now()};
        since_ = spent.end;
        seconds_ = --pieces_ == 0 ? 0 : seconds_ - expected_seconds;
        return spent.seconds();
    }

    /// When it can be expected to be done. A device that is late is taken to need as long again.
    double seconds_left() {
        const std::scoped_lock lock(mutex_);
        const double spent = base::Interval{since_, base::Clock::now()}.seconds();
        return pieces_ == 0 ? 0 : std::abs(seconds_ - spent);
    }

private:
    std::mutex mutex_;
    std::size_t pieces_ = 0;
    double seconds_ = 0;
    base::Clock::time_point since_;
};

}  // namespace polyglaze::runtime
