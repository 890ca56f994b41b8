#include "runtime/placement/bidding.hpp"

#include <algorithm>
#include <limits>

namespace polyglaze::runtime {

bool is_in_time(std::span<const Bid> bids, std::size_t bidder, double backlog) {
    double soonest = std::numeric_limits<double>::infinity();
    double pieces = backlog;
    double pieces_per_second = 0;
    const double own = bids[bidder].finish();
    for (std::size_t other = 0; other < bids.size(); ++other) {
        // One that cannot start before then is of no help.
        if (other != bidder && bids[other].wait < own) {
            soonest = std::min(soonest, bids[other].finish());
            pieces += bids[other].wait / bids[other].run;
            pieces_per_second += 1 / bids[other].run;
        }
    }
    return own <= soonest || own <= pieces / pieces_per_second;
}

std::optional<std::size_t> winner(std::span<const Bid> bids, double backlog) {
    std::optional<std::size_t> best;
    for (std::size_t bidder = 0; bidder < bids.size(); ++bidder) {
        const bool is_sooner = !best || bids[bidder].finish() < bids[*best].finish();
        if (is_sooner && bids[bidder].has_room && is_in_time(bids, bidder, backlog)) {
            best = bidder;
        }
    }
    return best;
}

}  // namespace polyglaze::runtime
