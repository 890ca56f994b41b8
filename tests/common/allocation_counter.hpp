#pragma once

#include <cstddef>

// Counts heap allocations. A program that links allocation_counter.cpp has `operator new` replaced.

namespace polyglaze::test {

/// How often the calling thread has called any form of `operator new`.
std::size_t allocations_on_this_thread();

/// The same for all threads together.
std::size_t allocations_on_all_threads();

/// How often `action` calls `operator new` on the calling thread.
template <class Action>
std::size_t allocations_during(const Action& action) {
    const std::size_t before = allocations_on_this_thread();
    action();
    return allocations_on_this_thread() - before;
}

}  // namespace polyglaze::test
