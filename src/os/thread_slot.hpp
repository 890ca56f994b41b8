#pragma once

#include <cstdint>

namespace polyglaze::os {

/// Holds one pointer for each thread. Unlike a `thread_local` object, the main thread's value is
/// still there when the application's exit handlers run. A slot is never given back to the system.
class ThreadSlot {
public:
    /// `destroy` gets a thread's pointer when that thread ends, unless the pointer is null. Raises
    /// `std::bad_alloc` if the system has no slot left.
    explicit ThreadSlot(void (*destroy)(void*));

    /// Null until this thread has called `set`.
    void* get() const noexcept;

    /// Raises `std::bad_alloc` if the system cannot store the pointer.
    void set(void* value) const;

private:
    std::uint32_t key_ = 0;
};

}  // namespace polyglaze::os
