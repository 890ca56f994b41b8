#include "runtime/allocation.hpp"

#include <utility>

#include "polyglaze/error.hpp"

namespace polyglaze::runtime {

Allocation::Allocation(std::unique_ptr<hal::Memory> memory, std::uint64_t size)
    : memory_(std::move(memory)), size_(size) {}

Allocation::~Allocation() {
    const auto outlast = [](const QueuedWork& work) {
        try {
            if (work.fence) {
                work.fence->wait();
            }
        } catch (const Error&) {
            return;  // Work that failed has let go of the memory too.
        }
    };
    outlast(writer_);
    for (const QueuedWork& reader : readers_) {
        outlast(reader);
    }
}

void Allocation::collect_hazards(bool writing, std::vector<QueuedWork>& hazards) const {
    if (writer_.fence) {
        hazards.push_back(writer_);
    }
    if (writing) {
        hazards.insert(hazards.end(), readers_.begin(), readers_.end());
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
    readers_.push_back(work);
    // Doubling the threshold keeps the cost constant when many readers are still in flight.
    if (readers_.size() >= prune_at_) {
        std::erase_if(readers_, [](const QueuedWork& reader) { return reader.fence->finished(); });
        prune_at_ = few_readers + 2 * readers_.size();
    }
}

std::vector<hal::FencePtr> await_foreign(const std::vector<QueuedWork>& hazards,
                                         const Device* device) {
    std::vector<hal::FencePtr> own;
    for (const QueuedWork& hazard : hazards) {
        if (hazard.device == device) {
            own.push_back(hazard.fence);
        } else {
            hazard.fence->wait();
        }
    }
    return own;
}

}  // namespace polyglaze::runtime
