#pragma once

#include <cstdint>

#include "hal/driver.hpp"

namespace polyglaze::runtime {

/// Rows to copy between two strided arrays, counted in elements. On neither side do rows overlap.
struct Rectangle {
    using Side = hal::RowCopy::Side;

    Side to;
    Side from;
    std::uint64_t length = 0;
    std::uint64_t rows = 1;

    hal::RowCopy in_bytes(std::uint64_t element_size) const {
        return {{to.offset * element_size, to.pitch * element_size},
                {from.offset * element_size, from.pitch * element_size},
                length * element_size,
                rows};
    }
};

}  // namespace polyglaze::runtime
