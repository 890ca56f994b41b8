#pragma once

#include <cstdint>

namespace polyglaze::cli {

/// The bytes that decoding one file may take. This is derived from `--memory-limit` or, if that is
/// 0, from the memory that this process can have.
std::uint64_t memory_budget(std::uint64_t memory_limit);

}  // namespace polyglaze::cli
