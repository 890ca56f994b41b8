#include "runtime/placement/finish_time.hpp"

#include <algorithm>
#include <limits>

namespace polyglaze::runtime {

bool finishes_in_time(std::span<const FinishEstimate> estimates, std::size_t device,
                      double backlog) {
    double soonest = std::numeric_limits<double>::infinity();
    double chunks = backlog;
    double chunks_per_second = 0;
    const double own = estimates[device].finish();
    for (std::size_t other = 0; other < estimates.size(); ++other) {
        // A device that cannot start before this one finishes is of no help.
        if (other != device && estimates[other].wait < own) {
            soonest = std::min(soonest, estimates[other].finish());
            chunks += estimates[other].wait / estimates[other].run;
            chunks_per_second += 1 / estimates[other].run;
        }
    }
    return own <= soonest || own <= chunks / chunks_per_second;
}

std::optional<std::size_t> earliest_finisher(std::span<const FinishEstimate> estimates,
                                             double backlog) {
    std::optional<std::size_t> best;
    for (std::size_t device = 0; device < estimates.size(); ++device) {
        const bool is_sooner = !best || estimates[device].finish() < estimates[*best].finish();
        if (is_sooner && estimates[device].can_take_more &&
            finishes_in_time(estimates, device, backlog)) {
            best = device;
        }
    }
    return best;
}

}  // namespace polyglaze::runtime
