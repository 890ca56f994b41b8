#include "runtime/allocation.hpp"

#include <utility>

#include "polyglaze/error.hpp"

namespace polyglaze::runtime {
namespace {

/// Returns whether the work succeeded. If it failed, it has let go of the memory too.
bool outlast(const QueuedWork& work) {
    try {
        if (work.fence) {
            work.fence->wait();
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

Allocation::Allocation(std::unique_ptr<hal::Memory> memory, const Shape& shape)
    : memory_(std::move(memory)), shape_(shape) {}

Allocation::~Allocation() {
    if (!memory_->lingers_for_its_work()) {
        settle();
    }
}

bool Allocation::settle() {
    for (const QueuedWork& reader : std::exchange(readers_, {})) {
        outlast(reader);
    }
    return outlast(std::exchange(writer_, {}));
}

void Allocation::collect_hazards(Use use, std::vector<Hazard>& hazards) const {
    if (writer_.fence) {
        hazards.push_back({.work = writer_, .supplies_contents = use.needs_contents});
    }
    if (use.writes) {
        for (const QueuedWork& reader : readers_) {
            hazards.push_back({.work = reader});
        }
    }
}

void Allocation::record(bool writing, const QueuedWork& work) {
    if (writing) {
        writer_ = work;
        readers_.clear();
        prune_at_ = few_readers;
        return;
    }
    if (!work.fence) {
        return;
    }
    if (!readers_.empty() && readers_.back().device == work.device &&
        work.fence->follows(*readers_.back().fence)) {
        readers_.pop_back();
    }
    readers_.push_back(work);
    // Doubling the threshold keeps the cost constant when many readers are still in flight.
    if (readers_.size() >= prune_at_) {
        std::erase_if(readers_, [](const QueuedWork& reader) { return reader.fence->finished(); });
        prune_at_ = few_readers + 2 * readers_.size();
    }
}

std::vector<hal::FencePtr> await_foreign(const std::vector<Hazard>& hazards, const Device* device) {
    std::vector<hal::FencePtr> own;
    for (const auto& [work, supplies_contents] : hazards) {
        if (work.device == device) {
            // A device fails whatever follows a failed fence, so one that has ended is left out:
            // else a block would pass one failure on to every later user.
            if (supplies_contents || !work.fence->finished()) {
                own.push_back(work.fence);
            }
        } else if (supplies_contents) {
            work.fence->wait();
        } else {
            outlast(work);
        }
    }
    return own;
}

}  // namespace polyglaze::runtime
