#include "runtime/memory/allocation.hpp"

#include <utility>

#include "polyglaze/error.hpp"
#include "runtime/scheduling/fault.hpp"

namespace polyglaze::runtime {

bool wait_ignoring_errors(const QueuedWork& work) {
    try {
        if (work.fence && !os::are_drivers_forbidden()) {
            work.fence->wait();
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

bool poll_for_end(const QueuedWork& work) {
    work.fence->wait_until({});
    return work.fence->finished();
}

Allocation::Allocation(std::unique_ptr<hal::Memory> memory, const Shape& shape)
    : memory_(std::move(memory)), shape_(shape) {}

Allocation::~Allocation() {
    if (has_peer_access_ || !memory_->may_be_destroyed_in_use()) {
        drain();
    }
}

Ranges Allocation::drain() {
    for (const PendingAccess& reader : readers_) {
        wait_ignoring_errors(reader.work);
    }
    Ranges failed;
    for (const PendingAccess& writer : writers_) {
        if (!wait_ignoring_errors(writer.work)) {
            failed.push_back(writer.range);
        }
    }
    readers_.clear();
    writers_.clear();
    return failed;
}

void Allocation::collect_hazards(const Use& use, Hazards& hazards) const {
    for (const PendingAccess& writer : writers_) {
        if (writer.range.overlaps(use.range)) {
            hazards.push_back({.work = writer.work, .supplies_contents = use.needs_contents});
        }
    }
    if (!use.writes) {
        return;
    }
    for (const PendingAccess& reader : readers_) {
        if (reader.range.overlaps(use.range)) {
            hazards.push_back({.work = reader.work});
        }
    }
}

void Allocation::record(bool writing, const QueuedWork& work, const Range& range) {
    if (writing) {
        const auto is_superseded = [&](const PendingAccess& old) {
            return range.covers(old.range);
        };
        base::erase_if(writers_, is_superseded);
        base::erase_if(readers_, is_superseded);
    }
    if (!work.fence) {
        return;
    }
    PendingAccesses& pending = writing ? writers_ : readers_;
    PendingAccess access{range, work};
    if (!pending.empty() && merge_into(pending.back(), access)) {
        return;
    }
    pending.push_back(std::move(access));
    if (writers_.size() + readers_.size() >= prune_threshold_) {
        prune();
    }
}

/// Lets the later access stand for both if it is sure to end last. That is exact if it covers the
/// earlier range. A fence that cannot be polled would never be pruned, so it is merged in any case,
/// at the price of a wider range.
bool Allocation::merge_into(PendingAccess& earlier, const PendingAccess& later) {
    const hal::Fence& fence = *later.work.fence;
    const bool is_worthwhile = later.range.covers(earlier.range) || !fence.can_be_polled();
    if (!is_worthwhile || earlier.work.device != later.work.device ||
        !fence.follows(*earlier.work.fence)) {
        return false;
    }
    earlier = {later.range.hull(earlier.range), later.work};
    return true;
}

/// Forgets the work that has ended. A writer that failed stays, so that readers get its error.
void Allocation::prune() {
    base::erase_if(readers_,
                   [](const PendingAccess& reader) { return reader.work.fence->finished(); });
    base::erase_if(writers_, [](const PendingAccess& writer) {
        return writer.work.fence->finished() && wait_ignoring_errors(writer.work);
    });
    // Doubling the threshold keeps the average cost constant when much work is still in flight.
    prune_threshold_ = least_prune_threshold + 2 * (writers_.size() + readers_.size());
}

/// Counting the writers as readers is enough: the new owner writes before it reads, and a write
/// waits for readers without taking on their errors.
void Allocation::discard_contents() {
    std::ranges::move(writers_, std::back_inserter(readers_));
    writers_.clear();
}

Fences resolve_hazards(Hazards&& hazards, const Device* device) {
    Fences own;
    for (auto& [work, supplies_contents] : hazards) {
        if (work.device == device) {
            // A device fails whatever follows a failed fence. So a fence that has ended is left
            // out, or else a pooled block would pass one failure on to every later user.
            if (supplies_contents || !work.fence->finished()) {
                own.push_back(std::move(work.fence));
            }
        } else if (supplies_contents) {
            attribute_errors_to(*work.device, [&fence = *work.fence] { fence.wait(); });
        } else {
            wait_ignoring_errors(work);
        }
    }
    return own;
}

}  // namespace polyglaze::runtime
