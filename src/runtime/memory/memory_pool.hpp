#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <memory>
#include <mutex>
#include <set>

#include "runtime/memory/allocation.hpp"

namespace polyglaze::runtime {

/// Keeps freed blocks for reuse, since allocating and pinning cost more than most kernels.
/// Safe from any thread. It must outlive its leases.
class MemoryPool {
public:
    using Allocator = std::function<std::unique_ptr<hal::Memory>(const Allocation::Shape&)>;

    /// Gives a block back to its pool, or frees it if it has none.
    struct GiveBack {
        MemoryPool* pool = nullptr;
        std::uint64_t era = 0;
        void operator()(Allocation* allocation) const;
    };
    using Lease = std::unique_ptr<Allocation, GiveBack>;

    /// While it lives, idle blocks are freed rather than let the pool's memory grow by more than
    /// `bytes` past what is lent out now.
    class GrowthLimit {
    public:
        GrowthLimit(MemoryPool& pool, std::uint64_t bytes);
        ~GrowthLimit();

        GrowthLimit(const GrowthLimit&) = delete;
        GrowthLimit& operator=(const GrowthLimit&) = delete;

    private:
        MemoryPool& pool_;
        std::multiset<std::uint64_t>::iterator entry_;
    };

    /// It keeps at most `idle_limit` bytes, and never rounds a request up past `largest_block`.
    MemoryPool(Allocator allocator, std::uint64_t idle_limit, std::uint64_t largest_block);

    /// When the allocator is out of memory, frees the idle blocks and asks once more.
    Lease take(std::uint64_t bytes) { return take({bytes, std::nullopt}); }

    /// A texture is reused only for exactly the same shape.
    Lease take(Allocation::Shape shape);

    /// Has the block freed when the lease ends, since someone else may still hold its memory.
    static void never_reuse(Lease& lease) { lease.get_deleter().era = no_era; }

    std::uint64_t leased_bytes() const { return leased_bytes_; }

    /// The same as a ceiling, for good and counted from nothing.
    void set_capacity(std::uint64_t bytes);
    std::uint64_t capacity() const { return capacity_; }

    /// Returns whether there were any.
    bool free_idle_blocks() { return shrink_to(0); }

    /// Frees the idle blocks. Those that are out will not be taken back.
    void clear();

    /// The size of the block that serves a request: eight classes to each power of two.
    static std::uint64_t size_class(std::uint64_t bytes);

private:
    using Blocks = std::list<std::unique_ptr<Allocation>>;

    static constexpr std::uint64_t no_era = std::numeric_limits<std::uint64_t>::max();

    void make_room(std::uint64_t bytes);
    std::unique_ptr<Allocation> take_idle(const Allocation::Shape& shape);
    void keep(std::unique_ptr<Allocation> block, std::uint64_t era);
    bool shrink_to(std::uint64_t bytes);

    Allocator allocator_;
    std::uint64_t idle_limit_;
    std::uint64_t largest_block_;
    std::mutex mutex_;
    Blocks idle_;  // The longest idle comes first.
    std::uint64_t idle_bytes_ = 0;
    std::multiset<std::uint64_t> growth_limits_;
    std::atomic<std::uint64_t> capacity_ = std::numeric_limits<std::uint64_t>::max();
    std::atomic<std::uint64_t> leased_bytes_ = 0;
    std::atomic<std::uint64_t> era_ = 0;  // How often it was cleared.
};

}  // namespace polyglaze::runtime
