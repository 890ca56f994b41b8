#pragma once

#include <utility>

// Starting a thread when memory is short. In a library that is loaded at run time, as by Python, a
// thread's thread-local variables are allocated when it first uses them, and the system ends the
// process if that fails. Throwing an exception uses some, so it must not be the first use.

namespace polyglaze::os {

/// Throws `std::system_error`, as `std::thread` does, unless there is room for a new thread's stack
/// and for a little more.
void require_room_for_thread();

/// Allocates the calling thread's thread-local variables, ours and the C++ library's.
void allocate_thread_locals() noexcept;

/// Whether the calling thread has a heap. One that started with too little address space left has
/// none: each of its allocations then takes a page, and hundreds of times as long.
bool has_heap() noexcept;

/// Returns the function for a new thread that does `work`. Throws as above.
template <class Work>
auto thread_function(Work work) {
    require_room_for_thread();
    return [work = std::move(work)]() mutable {
        allocate_thread_locals();
        return work();
    };
}

}  // namespace polyglaze::os
