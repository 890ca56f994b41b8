#pragma once

#include <optional>
#include <span>

// Who should take the next piece of work, as arithmetic on estimates.

namespace polyglaze::runtime {

/// What one piece of work would take on one device, in seconds.
struct Bid {
    double wait = 0;  ///< Until it could start: earlier work, and moving its data.
    double run = 0;
    bool has_room = true;  ///< Whether the device can be given more just now.

    double finish() const { return wait + run; }
};

/// Whether the job ends no later for giving the piece to that bidder: nobody would finish the piece
/// sooner, or the others would not have finished all that waits by then. `backlog` is all that
/// waits, counted in such pieces.
bool is_in_time(std::span<const Bid> bids, std::size_t bidder, double backlog);

/// Of the bidders that have room and are in time, the one that would finish first. With none, the
/// piece should wait for a better device to have room.
std::optional<std::size_t> winner(std::span<const Bid> bids, double backlog);

}  // namespace polyglaze::runtime
