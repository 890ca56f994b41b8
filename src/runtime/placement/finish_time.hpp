#pragma once

#include <optional>
#include <span>

// The arithmetic that decides which device takes the next *chunk* of work, such as a tile or a
// task: earliest finish time first, as long as that does not delay the end of all the work.

namespace polyglaze::runtime {

/// What one chunk would take on one device, in seconds.
struct FinishEstimate {
    double wait = 0;  ///< Until the chunk could start: earlier work, and moving its data.
    double run = 0;
    bool can_take_more = true;  ///< Whether the device can be given another chunk now.

    double finish() const { return wait + run; }
};

/// Whether giving the chunk to that device makes the whole work end no later. It does if no other
/// device would finish the chunk sooner, or if the others would still be busy with the `backlog`
/// by then. The backlog is all the work that waits, counted in such chunks.
bool finishes_in_time(std::span<const FinishEstimate> estimates, std::size_t device,
                      double backlog);

/// Of the devices that can take more and would finish in time, returns the one that would finish
/// first. If there is none, the chunk should wait until a better device can take it.
std::optional<std::size_t> earliest_finisher(std::span<const FinishEstimate> estimates,
                                             double backlog);

}  // namespace polyglaze::runtime
