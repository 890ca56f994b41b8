#pragma once

#include <cstdint>
#include <string_view>

#include "base/fail.hpp"

// The compiler's limits on its input, which docs/reliability.md and docs/kernels.md state.

namespace polyglaze::compiler {

inline constexpr std::uint64_t max_source_bytes = 1 << 20;
inline constexpr std::uint64_t max_tokens = 1 << 20;
inline constexpr std::uint64_t max_macro_depth = 1000;
inline constexpr std::uint64_t max_expression_depth = 16'000;
inline constexpr std::uint64_t max_brackets_open = 10'000;
inline constexpr std::uint64_t max_dimensions = 16;
inline constexpr std::uint64_t max_members = 1 << 16;
inline constexpr std::uint64_t max_functions = 4096;
inline constexpr std::uint64_t max_cases = 16'383;
inline constexpr std::uint64_t max_parameters = 4096;
inline constexpr std::uint64_t max_stages = 1024;
inline constexpr std::uint64_t max_stage_inputs = 16;
inline constexpr std::uint64_t max_instructions = 200'000;
inline constexpr std::uint64_t max_local_array_bytes = 64 << 10;
inline constexpr std::uint64_t max_numbers_in_value = 1 << 20;
inline constexpr std::uint64_t max_kernel_resources = 48;
inline constexpr std::uint64_t max_module_bytes = 16 << 20;

/// Each level of nested statements takes space on the host's stack, in our compiler and the
/// driver's.
inline constexpr std::uint64_t max_nesting = 200;

/// A CPU's driver may keep the local arrays of a whole work group on one thread's stack.
inline constexpr std::uint64_t max_local_array_bytes_in_cpu_group = 1 << 20;

/// A kernel indexes a buffer with a 32-bit integer, which counts units of at most a word.
constexpr std::uint64_t max_buffer_bytes(std::uint64_t unit_bytes = 4) {
    return (unit_bytes << 32) - 16;
}

/// Filtering computes a texel's coordinates in floats, and a texel's index is an `int`.
inline constexpr std::uint64_t max_texture_edge = 1 << 20;
inline constexpr std::uint64_t max_texels = 1 << 29;

inline void require_within(std::uint64_t amount, std::uint64_t limit, std::string_view what) {
    if (amount > limit) {
        base::fail(ErrorCode::limit_exceeded, "too many {}: the limit is {}", what, limit);
    }
}

}  // namespace polyglaze::compiler
