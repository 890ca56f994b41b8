#pragma once

#include <cstdint>
#include <vector>

#include "hal/driver.hpp"

namespace polyglaze::compute {

/// One axis of a copy between two strided arrays.
struct Stride {
    std::int64_t count = 1;
    std::int64_t to = 0;
    std::int64_t from = 0;
};

/// Rows to copy, counted in whatever unit the strides were. On neither side do they overlap.
struct Rectangle {
    using Side = hal::RowCopy::Side;

    Side to;
    Side from;
    std::uint64_t length = 0;
    std::uint64_t rows = 1;

    hal::RowCopy in_bytes(std::uint64_t unit) const {
        return {{to.offset * unit, to.pitch * unit},
                {from.offset * unit, from.pitch * unit},
                length * unit,
                rows};
    }
};

/// As few as there can be, for a copy that starts at these offsets. The axes may be in any order.
std::vector<Rectangle> rectangles_along(std::vector<Stride> axes, std::uint64_t to,
                                        std::uint64_t from);

}  // namespace polyglaze::compute
