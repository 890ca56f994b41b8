#pragma once

#include <cstdint>

namespace polyglaze::compiler {

/// What `#pragma window` computes from the values around each pixel.
enum class WindowOperation : std::uint8_t { none, mean, min, max, rank };

}  // namespace polyglaze::compiler
