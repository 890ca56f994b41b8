#pragma once

#include <cstdint>
#include <vector>

#include "runtime/memory/rectangle.hpp"

// Expresses a copy between two strided arrays as rectangles of rows, which drivers can copy.

namespace polyglaze::compute {

/// One axis of a copy between two strided arrays.
struct Stride {
    std::int64_t count = 1;
    std::int64_t to = 0;
    std::int64_t from = 0;
};

using runtime::Rectangle;

/// Returns the fewest rectangles that make up a copy from the offset `from` to the offset `to`.
/// They count in the unit of the strides. The axes may be in any order.
std::vector<Rectangle> rectangles_along(std::vector<Stride> axes, std::uint64_t to,
                                        std::uint64_t from);

}  // namespace polyglaze::compute
