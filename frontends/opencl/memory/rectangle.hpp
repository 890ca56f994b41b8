#pragma once

#include <array>

#include "dispatch/status.hpp"
#include "runtime/memory/range.hpp"

namespace polyglaze::icd {

using Triple = std::array<std::size_t, 3>;

/// Reads three numbers. Raises `CL_INVALID_VALUE` for a null pointer.
Triple triple_at(const std::size_t* numbers);

/// The `size` bytes at `offset`. Raises `CL_INVALID_VALUE` if the range is empty, or goes past
/// `limit`.
runtime::Range range_within(std::size_t offset, std::size_t size, std::size_t limit);

/// Bytes in rows and slices, as the ...Rect calls give them. Pitches of 0 are filled in.
struct Rectangle {
    Rectangle(const Triple& corner, const Triple& extent, std::size_t row, std::size_t slice);

    std::size_t rows() const { return region[1] * region[2]; }
    runtime::Range row(std::size_t index) const;

    /// Whether there are no gaps between its rows.
    bool is_contiguous() const { return span.size() == region[0] * rows(); }

    Triple origin;
    Triple region;
    std::size_t row_pitch;
    std::size_t slice_pitch;
    runtime::Range span;  ///< From its first byte to its last.
};

/// Whether two rectangles share a byte, once each is shifted by its offset.
bool overlap(const Rectangle& one, std::size_t one_offset, const Rectangle& other,
             std::size_t other_offset);

}  // namespace polyglaze::icd
