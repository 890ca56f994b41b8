#pragma once

#include <cstdint>
#include <string_view>

#include "base/fail.hpp"

// The limits that docs/writing-filters.md states.

namespace polyglaze::compiler {

inline constexpr std::uint64_t max_source_bytes = 1 << 20;
inline constexpr std::uint64_t max_stage_inputs = 16;
inline constexpr std::uint64_t max_instructions = 200'000;
inline constexpr std::uint64_t max_local_array_bytes = 64 << 10;
inline constexpr std::uint64_t max_numbers_in_value = 1 << 20;

inline void require_within(std::uint64_t amount, std::uint64_t limit, std::string_view what) {
    if (amount > limit) {
        base::fail(ErrorCode::limit_exceeded, "too many {}: the limit is {}", what, limit);
    }
}

}  // namespace polyglaze::compiler
