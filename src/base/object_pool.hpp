#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <utility>

#include "base/small_vector.hpp"

// Recycled memory for the small objects that every launch makes, such as tasks and fences. Once the
// pool is warm, making and destroying them does not touch the heap.

namespace polyglaze::base {

/// The process-wide pool. Safe from any thread. It keeps small blocks for good, and passes large
/// ones on to the heap.
std::pmr::memory_resource& object_pool();

/// A stateless allocator on `object_pool()`.
template <class T>
struct PoolAllocator {
    using value_type = T;

    PoolAllocator() = default;

    template <class Other>
    PoolAllocator(const PoolAllocator<Other>& /*other*/) {}  // NOLINT(*-explicit-constructor)

    T* allocate(std::size_t count) { return on_pool().allocate(count); }
    void deallocate(T* block, std::size_t count) { on_pool().deallocate(block, count); }

    bool operator==(const PoolAllocator& /*other*/) const { return true; }

private:
    static auto on_pool() { return std::pmr::polymorphic_allocator<T>(&object_pool()); }
};

/// Like `std::make_shared`, in the pool.
template <class T, class... Args>
std::shared_ptr<T> make_pooled(Args&&... args) {
    return std::allocate_shared<T>(PoolAllocator<T>(), std::forward<Args>(args)...);
}

/// Like `SmallVector`, but beyond `Inline` elements it grows into the pool.
template <class T, std::size_t Inline = 4>
using PooledVector = boost::container::small_vector<T, Inline, PoolAllocator<T>>;

/// The same as `std::erase_if`, which does not take Boost's containers.
template <class Vector, class Predicate>
void erase_if(Vector& vector, const Predicate& predicate) {
    vector.erase(std::remove_if(vector.begin(), vector.end(), predicate), vector.end());
}

}  // namespace polyglaze::base
