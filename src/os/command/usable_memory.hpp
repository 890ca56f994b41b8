#pragma once

#include <cstdint>

namespace polyglaze::os {

/// The bytes of memory that this process may use: the smallest of the machine's memory, the
/// process's resource limits, and the limits of its container.
std::uint64_t usable_memory();

}  // namespace polyglaze::os
