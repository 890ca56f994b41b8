#pragma once

#include <array>

#include "runtime/memory/range.hpp"
#include "status.hpp"

namespace polyglaze::icd {

using Triple = std::array<std::size_t, 3>;

/// Raises `CL_INVALID_VALUE` for null.
Triple triple_at(const std::size_t* numbers);

/// `size` from `offset` on. Raises `CL_INVALID_VALUE` unless there are some, and all below `limit`.
runtime::Range range_within(std::size_t offset, std::size_t size, std::size_t limit);

/// Bytes in rows and slices, as the ...Rect calls give them. Pitches of 0 are filled in.
struct Rectangle {
    Rectangle(const Triple& corner, const Triple& extent, std::size_t row, std::size_t slice);

    std::size_t rows() const { return region[1] * region[2]; }
    runtime::Range row(std::size_t index) const;

    /// Whether it has every byte of its span.
    bool is_solid() const { return span.size() == region[0] * rows(); }

    Triple origin;
    Triple region;
    std::size_t row_pitch;
    std::size_t slice_pitch;
    runtime::Range span;  ///< From its first byte to its last.
};

/// Each is taken to start so much later.
bool overlap(const Rectangle& one, std::size_t its_shift, const Rectangle& other,
             std::size_t others_shift);

}  // namespace polyglaze::icd
