#pragma once

#include <cstdint>
#include <vector>

namespace polyglaze::spirv {

/// A SPIR-V binary, or a part of one.
using Words = std::vector<std::uint32_t>;

}  // namespace polyglaze::spirv
