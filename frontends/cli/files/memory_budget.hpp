#pragma once

#include <cstdint>

namespace polyglaze::cli {

/// The bytes that reading one file may take. They follow `--memory-limit` unless that is 0, and
/// otherwise the memory that this process can have.
std::uint64_t memory_budget(std::uint64_t memory_limit);

}  // namespace polyglaze::cli
