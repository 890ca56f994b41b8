// Replaces the global allocation functions with ones that count their calls.

#include "allocation_counter.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

// NOLINTBEGIN(*-no-malloc, readability-inconsistent-declaration-parameter-name)
namespace {

std::atomic<std::uint64_t> allocations = 0;

void* counted_or_null(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) {
    ++allocations;
    alignment = std::max(alignment, alignof(std::max_align_t));
    return std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
}

void* require_allocated(void* block) {
    return block != nullptr ? block : throw std::bad_alloc();
}

}  // namespace

void* operator new(std::size_t bytes) {
    return require_allocated(counted_or_null(bytes));
}

void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return require_allocated(counted_or_null(bytes, static_cast<std::size_t>(alignment)));
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
    return counted_or_null(bytes);
}

void operator delete(void* block) noexcept {
    std::free(block);
}

void operator delete(void* block, std::size_t /*bytes*/) noexcept {
    std::free(block);
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
    std::free(block);
}

void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
    std::free(block);
}

void operator delete(void* block, const std::nothrow_t& /*tag*/) noexcept {
    std::free(block);
}
// NOLINTEND(*-no-malloc, readability-inconsistent-declaration-parameter-name)

std::uint64_t polyglaze::test::allocation_count() {
    return allocations;
}
