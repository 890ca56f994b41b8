#include "runtime/memory/memory_pool.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::runtime {

void MemoryPool::ReturnToPool::operator()(Allocation* allocation) const {
    if (allocation->is_forbidden()) {
        return;
    }
    std::unique_ptr<Allocation> block(allocation);
    if (pool != nullptr) {
        pool->keep(std::move(block), generation);
    }
}

MemoryPool::GrowthLimit::GrowthLimit(MemoryPool& pool, std::uint64_t bytes) : pool_(pool) {
    {
        const std::scoped_lock lock(pool.mutex_);
        entry_ = pool.growth_limits_.insert(pool.leased_bytes_ + std::min(bytes, pool.capacity()));
    }
    pool.trim_idle_for(0);
}

MemoryPool::GrowthLimit::~GrowthLimit() {
    const std::scoped_lock lock(pool_.mutex_);
    pool_.growth_limits_.erase(entry_);
}

MemoryPool::MemoryPool(Allocator allocator, std::uint64_t idle_limit, std::uint64_t largest_block)
    : allocator_(std::move(allocator)), idle_limit_(idle_limit), largest_block_(largest_block) {}

std::uint64_t MemoryPool::size_class(std::uint64_t bytes) {
    constexpr std::uint64_t smallest_step = 256;
    const std::uint64_t step = std::max(std::bit_floor(bytes) / 8, smallest_step);
    return std::max((bytes + step - 1) / step * step, smallest_step);
}

void MemoryPool::set_capacity(std::uint64_t bytes) {
    capacity_ = bytes;
    trim_idle_for(0);
}

/// Frees idle blocks until so many more bytes fit within the capacity and every growth limit.
void MemoryPool::trim_idle_for(std::uint64_t bytes) {
    std::uint64_t budget = capacity_;
    if (const std::scoped_lock lock(mutex_); !growth_limits_.empty()) {
        budget = std::min(budget, *growth_limits_.begin());
    }
    shrink_to(budget - std::min(budget, leased_bytes_ + bytes));
}

MemoryPool::Lease MemoryPool::take(Allocation::Shape shape, Reuse reuse) {
    if (!shape.texture) {
        if (shape.bytes > largest_block_) {
            base::fail(ErrorCode::limit_exceeded, "a buffer of {} is needed, and the limit is {}",
                       base::describe_bytes(shape.bytes), base::describe_bytes(largest_block_));
        }
        shape.bytes = std::min(size_class(shape.bytes), largest_block_);
    }
    std::unique_ptr<Allocation> block =
        prefers_new_block(shape) ? nullptr : take_idle(shape, reuse);
    if (!block) {
        trim_idle_for(shape.bytes);
        try {
            block = std::make_unique<Allocation>(allocator_(shape), shape);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::out_of_memory) {
                throw;
            }
            shrink_to(0);
            block = std::make_unique<Allocation>(allocator_(shape), shape);
        }
    }
    leased_bytes_ += shape.bytes;
    return {block.release(), ReturnToPool{this, generation_}};
}

/// The limits keep a host that is always ahead of its device from pinning ever more memory.
bool MemoryPool::prefers_new_block(const Allocation::Shape& shape) {
    constexpr std::uint64_t most_blocks = 64;
    constexpr std::uint64_t most_bytes = 4 << 20;
    if (!avoids_busy_blocks_) {
        return false;
    }
    Hazards work;
    {
        const std::scoped_lock lock(mutex_);
        const std::uint64_t count = std::ranges::count(idle_, shape, &Allocation::shape);
        if (count == 0 || count >= most_blocks || count * shape.bytes >= most_bytes) {
            return false;
        }
        const auto oldest = std::ranges::find(idle_, shape, &Allocation::shape);
        (*oldest)->collect_hazards({.writes = true}, work);
    }
    return !std::ranges::all_of(work, poll_for_end, &Hazard::work);
}

std::unique_ptr<Allocation> MemoryPool::take_idle(const Allocation::Shape& shape, Reuse reuse) {
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(idle_, shape, &Allocation::shape);
    if (found == idle_.end()) {
        return nullptr;
    }
    if (reuse == Reuse::newest) {
        found = std::prev(
            std::ranges::find(idle_.rbegin(), idle_.rend(), shape, &Allocation::shape).base());
    }
    std::unique_ptr<Allocation> block = std::move(*found);
    idle_.erase(found);
    idle_bytes_ -= shape.bytes;
    return block;
}

void MemoryPool::clear() {
    ++generation_;
    shrink_to(0);
}

void MemoryPool::keep(std::unique_ptr<Allocation> block, std::uint64_t generation) {
    leased_bytes_ -= block->shape().bytes;
    block->discard_contents();
    {
        const std::scoped_lock lock(mutex_);
        if (block->shape().bytes > idle_limit_ || generation != generation_) {
            return;
        }
        idle_bytes_ += block->shape().bytes;
        idle_.push_back(std::move(block));
    }
    shrink_to(idle_limit_);
}

bool MemoryPool::shrink_to(std::uint64_t bytes) {
    Blocks freed;  // Declared first, so that the blocks wait for their work outside the lock.
    const std::scoped_lock lock(mutex_);
    while (idle_bytes_ > bytes) {
        idle_bytes_ -= idle_.front()->shape().bytes;
        freed.splice(freed.end(), idle_, idle_.begin());
    }
    return !freed.empty();
}

}  // namespace polyglaze::runtime
