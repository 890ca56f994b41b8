#pragma once

#include <string>

namespace polyglaze::test {

inline constexpr int random_group_size = 16;
inline constexpr int words_per_invocation = 8;

/// A compute shader with loops, branches, structs, arrays, calls, shared memory, barriers and
/// atomics, whose result the language defines exactly. It reads the buffer `Seeds`, of 64 words or
/// more, and writes `Results`: a total, then some words for each invocation.
std::string random_program(unsigned seed);

}  // namespace polyglaze::test
