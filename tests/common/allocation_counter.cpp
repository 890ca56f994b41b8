#include "allocation_counter.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

thread_local std::size_t allocation_count = 0;
std::atomic<std::size_t> total_allocation_count = 0;

void* allocate_counted(std::size_t size, std::align_val_t alignment) noexcept {
    ++allocation_count;
    total_allocation_count.fetch_add(1, std::memory_order_relaxed);
    void* block = nullptr;
    const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof block);
    return posix_memalign(&block, boundary, std::max<std::size_t>(size, 1)) == 0 ? block : nullptr;
}

void* or_bad_alloc(void* block) {
    if (block == nullptr) {
        throw std::bad_alloc();
    }
    return block;
}

void release(void* block) noexcept {
    std::free(block);  // NOLINT(*-no-malloc)
}

constexpr std::align_val_t default_alignment{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

}  // namespace

std::size_t polyglaze::test::allocations_on_this_thread() {
    return allocation_count;
}

std::size_t polyglaze::test::allocations_on_all_threads() {
    return total_allocation_count;
}

// The standard library's array and nothrow forms call these. Under AddressSanitizer they do not, so
// the nothrow forms, whose blocks come back to the plain `delete`, are replaced too.

void* operator new(std::size_t size) {
    return or_bad_alloc(allocate_counted(size, default_alignment));
}

void* operator new(std::size_t size, std::align_val_t alignment) {
    return or_bad_alloc(allocate_counted(size, alignment));
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    return allocate_counted(size, default_alignment);
}

void* operator new(std::size_t size, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
    return allocate_counted(size, alignment);
}

void operator delete(void* block) noexcept {
    release(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept {
    release(block);
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
    release(block);
}

void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
    release(block);
}
