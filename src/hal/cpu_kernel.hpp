#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

// The calling convention of a kernel that has been compiled to the host's machine code. The back
// end that writes such kernels and the driver that calls them both follow it.

namespace polyglaze::hal {

/// A buffer that a launch binds. It need only be aligned for its elements. The kernel may read any
/// of its bytes, also those that the program does not ask for, but none outside it.
struct CpuBuffer {
    std::byte* data = nullptr;
    std::uint64_t bytes = 0;
};

/// Consecutive work groups along the first axis of a grid. There is at least one.
struct CpuGroups {
    std::uint32_t x = 0;
    std::uint32_t y = 0;
    std::uint32_t z = 0;
    std::uint32_t count = 1;

    /// Once this is set, the kernel may return with its work unfinished. It must then stay set.
    /// Only an interruptible kernel reads it.
    const std::atomic<bool>* interrupted = nullptr;
};

/// *Scratch memory* holds a work group's shared and local arrays. Each thread needs its own, at
/// this alignment. It need not be cleared.
inline constexpr std::size_t scratch_alignment = 64;

/// Returns the bytes of scratch memory that a launch with these words needs.
using CpuScratchFunction = std::uint64_t (*)(const void* words);

/// Runs work groups one after another. `buffers` are the launch's buffer arguments, in order, and
/// `words` are the bytes of its one value argument, aligned to 4. Either may be null if there is
/// none.
using CpuKernelFunction = void (*)(const CpuBuffer* buffers, const void* words,
                                   const CpuGroups* groups, std::byte* scratch);

inline constexpr std::string_view cpu_scratch_symbol = "polyglaze_scratch_bytes";
inline constexpr std::string_view cpu_kernel_symbol = "polyglaze_main";

}  // namespace polyglaze::hal
