#include "runtime/memory_pool.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::runtime {

void MemoryPool::GiveBack::operator()(Allocation* allocation) const {
    std::unique_ptr<Allocation> block(allocation);
    if (pool != nullptr) {
        pool->keep(std::move(block), era);
    }
}

MemoryPool::MemoryPool(Allocator allocator, std::uint64_t idle_limit, std::uint64_t largest_block)
    : allocator_(std::move(allocator)), idle_limit_(idle_limit), largest_block_(largest_block) {}

std::uint64_t MemoryPool::size_class(std::uint64_t bytes) {
    constexpr std::uint64_t smallest_step = 256;
    const std::uint64_t step = std::max(std::bit_floor(bytes) / 8, smallest_step);
    return std::max((bytes + step - 1) / step * step, smallest_step);
}

MemoryPool::Lease MemoryPool::take(std::uint64_t bytes) {
    if (bytes > largest_block_) {
        base::fail(ErrorCode::limit_exceeded, "a buffer of {} is needed, and the limit is {}",
                   base::describe_bytes(bytes), base::describe_bytes(largest_block_));
    }
    return take_exactly({std::min(size_class(bytes), largest_block_)});
}

MemoryPool::Lease MemoryPool::take(const hal::Texture& texture) {
    return take_exactly({texture.row_bytes() * texture.height, texture});
}

MemoryPool::Lease MemoryPool::take_exactly(const Allocation::Shape& shape) {
    std::unique_ptr<Allocation> block = take_idle(shape);
    if (!block) {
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
    return {block.release(), GiveBack{this, era_}};
}

std::unique_ptr<Allocation> MemoryPool::take_idle(const Allocation::Shape& shape) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(idle_, shape, &Allocation::shape);
    if (found == idle_.end()) {
        return nullptr;
    }
    std::unique_ptr<Allocation> block = std::move(*found);
    idle_.erase(found);
    idle_bytes_ -= shape.bytes;
    return block;
}

void MemoryPool::clear() {
    ++era_;
    shrink_to(0);
}

void MemoryPool::keep(std::unique_ptr<Allocation> block, std::uint64_t era) {
    {
        const std::scoped_lock lock(mutex_);
        if (block->shape().bytes > idle_limit_ || era != era_) {
            return;
        }
        idle_bytes_ += block->shape().bytes;
        idle_.push_back(std::move(block));
    }
    shrink_to(idle_limit_);
}

void MemoryPool::shrink_to(std::uint64_t bytes) {
    Blocks freed;  // Declared first, so that its waiting happens outside the lock.
    const std::scoped_lock lock(mutex_);
    while (idle_bytes_ > bytes) {
        idle_bytes_ -= idle_.front()->shape().bytes;
        freed.splice(freed.end(), idle_, idle_.begin());
    }
}

}  // namespace polyglaze::runtime
