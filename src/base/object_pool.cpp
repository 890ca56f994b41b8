#include "base/object_pool.hpp"

#include <array>
#include <mutex>

#include "base/lazy.hpp"
#include "os/fork_guard.hpp"

namespace polyglaze::base {
namespace {

/// One pool under one lock. The standard's synchronized pool keeps blocks by thread, which suits
/// tasks and fences badly: they are often freed on another thread than the one that made them.
class LockedPool final : public std::pmr::memory_resource {
public:
    /// Starts with some blocks of every small size. How many a loop of launches holds at once
    /// varies from turn to turn, so the pool could otherwise grow long after the loop seemed warm.
    LockedPool() {
        constexpr std::size_t largest_block = 1024;
        std::array<void*, 64> blocks{};
        for (std::size_t bytes = 32; bytes <= largest_block; bytes += bytes / 8) {
            for (void*& block : blocks) {
                block = pool_.allocate(bytes);
            }
            for (void* block : blocks) {
                pool_.deallocate(block, bytes);
            }
        }
    }

private:
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
        const std::scoped_lock lock(mutex_);
        return pool_.allocate(bytes, alignment);
    }

    void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
        const std::scoped_lock lock(mutex_);
        pool_.deallocate(block, bytes, alignment);
    }

    bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    std::mutex mutex_;
    std::pmr::unsynchronized_pool_resource pool_{std::pmr::new_delete_resource()};
    os::ForkGuard fork_guard_{&mutex_};
};

}  // namespace

std::pmr::memory_resource& object_pool() {
    static Lazy<LockedPool> pool;
    return pool.get();
}

}  // namespace polyglaze::base
