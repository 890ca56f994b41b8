#include "runtime/memory/allocation.hpp"

#include <utility>

#include "os/forks.hpp"
#include "polyglaze/error.hpp"
#include "runtime/scheduling/fault.hpp"

namespace polyglaze::runtime {

bool wait_ignoring_errors(const QueuedWork& work) {
    try {
        if (work.fence && !os::is_forked_child()) {
            work.fence->wait();
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

Allocation::Allocation(std::unique_ptr<hal::Memory> memory, const Shape& shape)
    : memory_(std::move(memory)), shape_(shape) {}

Allocation::~Allocation() {
    if (owner_ || !memory_->may_be_destroyed_in_use()) {
        drain();
    }
}

std::vector<Range> Allocation::drain() {
    for (const Touch& reader : std::exchange(readers_, {})) {
        wait_ignoring_errors(reader.work);
    }
    std::vector<Range> failed;
    for (const Touch& writer : std::exchange(writers_, {})) {
        if (!wait_ignoring_errors(writer.work)) {
            failed.push_back(writer.range);
        }
    }
    return failed;
}

void Allocation::collect_hazards(const Use& use, Hazards& hazards) const {
    for (const Touch& writer : writers_) {
        if (writer.range.overlaps(use.range)) {
            hazards.push_back({.work = writer.work, .supplies_contents = use.needs_contents});
        }
    }
    if (!use.writes) {
        return;
    }
    for (const Touch& reader : readers_) {
        if (reader.range.overlaps(use.range)) {
            hazards.push_back({.work = reader.work});
        }
    }
}

void Allocation::record(bool writing, const QueuedWork& work, const Range& range) {
    if (writing) {
        const auto is_superseded = [&](const Touch& touch) { return range.covers(touch.range); };
        std::erase_if(writers_, is_superseded);
        std::erase_if(readers_, is_superseded);
    }
    if (!work.fence) {
        return;
    }
    std::vector<Touch>& touches = writing ? writers_ : readers_;
    // What cannot be pruned is merged, at the price of a wider range.
    if (!touches.empty() && !work.fence->can_be_polled() &&
        touches.back().work.device == work.device &&
        work.fence->follows(*touches.back().work.fence)) {
        touches.back() = {range.hull(touches.back().range), work};
        return;
    }
    touches.push_back({range, work});
    if (writers_.size() + readers_.size() >= prune_at_) {
        prune();
    }
}

/// A writer that failed stays, since those who read its bytes must hear of it.
void Allocation::prune() {
    std::erase_if(readers_, [](const Touch& reader) { return reader.work.fence->finished(); });
    std::erase_if(writers_, [](const Touch& writer) {
        return writer.work.fence->finished() && wait_ignoring_errors(writer.work);
    });
    // Doubling the threshold keeps the cost constant when much work is still in flight.
    prune_at_ = few_touches + 2 * (writers_.size() + readers_.size());
}

/// The new owner writes before it reads, and a write waits for readers.
void Allocation::disown_contents() {
    std::ranges::move(writers_, std::back_inserter(readers_));
    writers_.clear();
}

Fences await_foreign(Hazards&& hazards, const Device* device) {
    Fences own;
    for (auto& [work, supplies_contents] : hazards) {
        if (work.device == device) {
            // A device fails whatever follows a failed fence, so one that has ended is left out:
            // else a block would pass one failure on to every later user.
            if (supplies_contents || !work.fence->finished()) {
                own.push_back(std::move(work.fence));
            }
        } else if (supplies_contents) {
            blaming(*work.device, [&fence = *work.fence] { fence.wait(); });
        } else {
            wait_ignoring_errors(work);
        }
    }
    return own;
}

}  // namespace polyglaze::runtime
