#pragma once

#include <cstdint>

namespace polyglaze::test {

/// How often `operator new` has been called in this program, on any thread.
std::uint64_t allocation_count();

}  // namespace polyglaze::test
