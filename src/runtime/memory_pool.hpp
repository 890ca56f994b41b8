#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "runtime/allocation.hpp"

namespace polyglaze::runtime {

/// Keeps freed blocks for reuse, since allocating and pinning cost more than most kernels.
/// Safe from any thread. It must outlive its leases.
class MemoryPool {
public:
    using Allocator = std::function<std::unique_ptr<hal::Memory>(std::uint64_t)>;

    /// Gives a block back to its pool, or frees it if it has none.
    struct GiveBack {
        MemoryPool* pool = nullptr;
        void operator()(Allocation* allocation) const;
    };
    using Lease = std::unique_ptr<Allocation, GiveBack>;

    /// It keeps at most `idle_limit` bytes, and never rounds a request up past `largest_block`.
    MemoryPool(Allocator allocator, std::uint64_t idle_limit, std::uint64_t largest_block);

    /// When the allocator is out of memory, frees the idle blocks and asks once more.
    Lease take(std::uint64_t bytes);

    /// The size of the block that serves a request: eight classes to each power of two.
    static std::uint64_t size_class(std::uint64_t bytes);

private:
    using Blocks = std::list<std::unique_ptr<Allocation>>;

    std::unique_ptr<Allocation> take_idle(std::uint64_t size);
    void keep(std::unique_ptr<Allocation> block);
    void shrink_to(std::uint64_t bytes);

    Allocator allocator_;
    std::uint64_t idle_limit_;
    std::uint64_t largest_block_;
    std::mutex mutex_;
    Blocks idle_;  // The longest idle comes first.
    std::uint64_t idle_bytes_ = 0;
};

}  // namespace polyglaze::runtime
