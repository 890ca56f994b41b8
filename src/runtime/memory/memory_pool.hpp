#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <memory>
#include <mutex>
#include <set>

#include "os/fork_guard.hpp"
#include "runtime/memory/allocation.hpp"

namespace polyglaze::runtime {

/// Keeps freed blocks of a device's memory for reuse, since allocating and pinning cost more than
/// most kernels. A block is either *leased* to a user or *idle* in the pool. Safe from any thread.
/// The pool must outlive its leases.
class MemoryPool {
public:
    using Allocator = std::function<std::unique_ptr<hal::Memory>(const Allocation::Shape&)>;

    /// The deleter of a lease: returns the block to its pool, or frees a block that has no pool.
    struct ReturnToPool {
        MemoryPool* pool = nullptr;
        std::uint64_t generation = 0;
        void operator()(Allocation* allocation) const;
    };
    using Lease = std::unique_ptr<Allocation, ReturnToPool>;

    /// While this lives, the pool frees idle blocks so that its total memory stays within `bytes`
    /// more than what is leased now.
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

    /// The pool keeps at most `idle_limit` idle bytes, and never rounds a request up past
    /// `largest_block`.
    MemoryPool(Allocator allocator, std::uint64_t idle_limit, std::uint64_t largest_block);

    /// Leases a block of linear memory. If the allocator is out of memory, this frees the idle
    /// blocks and asks once more.
    Lease take(std::uint64_t bytes) { return take({bytes, std::nullopt}); }

    /// Which of several idle blocks to take.
    enum class Reuse {
        oldest,  ///< Its work has most likely ended, so a transfer need not wait for it.
        newest,  ///< It is most likely in the device's cache.
    };

    /// Leases a block of any shape. A texture is reused only for exactly the same shape.
    Lease take(Allocation::Shape shape, Reuse reuse = Reuse::oldest);

    /// From now on, `take` allocates another small block if the idle one still has queued work.
    /// This is for memory that the host writes, whose work may be held up in an application's
    /// queue.
    void avoid_busy_blocks() { avoids_busy_blocks_ = true; }

    /// Has the block freed when the lease ends. This is for memory that others may still refer to.
    static void never_reuse(Lease& lease) { lease.get_deleter().generation = no_generation; }

    std::uint64_t leased_bytes() const { return leased_bytes_; }
    std::uint64_t idle_bytes() const { return idle_bytes_; }

    /// From now on, the pool frees idle blocks so that its total memory stays within `bytes`.
    void set_capacity(std::uint64_t bytes);
    std::uint64_t capacity() const { return capacity_; }

    /// Frees the idle blocks, and returns whether there were any.
    bool free_idle_blocks() { return shrink_to(0); }

    /// Frees the idle blocks. Blocks that are leased now will be freed when their leases end.
    void clear();

    /// The size of the block that serves a request: eight classes to each power of two.
    static std::uint64_t size_class(std::uint64_t bytes);

private:
    using Blocks = std::list<std::unique_ptr<Allocation>>;

    static constexpr std::uint64_t no_generation = std::numeric_limits<std::uint64_t>::max();

    void trim_idle_for(std::uint64_t bytes);
    bool prefers_new_block(const Allocation::Shape& shape);
    std::unique_ptr<Allocation> take_idle(const Allocation::Shape& shape, Reuse reuse);
    void keep(std::unique_ptr<Allocation> block, std::uint64_t generation);
    bool shrink_to(std::uint64_t bytes);

    Allocator allocator_;
    std::uint64_t idle_limit_;
    std::uint64_t largest_block_;
    std::mutex mutex_;
    Blocks idle_;  // The block that has been idle longest comes first.
    std::atomic<std::uint64_t> idle_bytes_ = 0;  // It changes only under the mutex.
    std::multiset<std::uint64_t> growth_limits_;
    std::atomic<std::uint64_t> capacity_ = std::numeric_limits<std::uint64_t>::max();
    std::atomic<std::uint64_t> leased_bytes_ = 0;
    std::atomic<std::uint64_t> generation_ = 0;  // How often the pool was cleared.
    std::atomic<bool> avoids_busy_blocks_ = false;
    os::ForkGuard fork_guard_{&mutex_};
};

}  // namespace polyglaze::runtime
