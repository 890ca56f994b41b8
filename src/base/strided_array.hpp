#pragma once

#include <array>
#include <cstdint>

// The geometry of an array of three axes whose strides are arbitrary.

namespace polyglaze::base {

struct StridedArray {
    /// The most bytes that one axis may span. No memory is this large, and the sum of a few such
    /// spans cannot overflow.
    static constexpr std::int64_t max_span = std::int64_t{1} << 56;

    struct Axis {
        std::int64_t stride = 0;  ///< In bytes, of either sign.
        std::int64_t count = 1;   ///< At least 1.
    };

    /// The lowest byte and the one after the highest, counted from the first element.
    struct Span {
        std::int64_t first = 0;
        std::int64_t end = 0;
    };

    /// Raises `invalid_argument` if an axis spans more than `max_span`. The functions below are
    /// only for arrays that have passed.
    void require_plausible() const;

    Span span() const;

    /// Whether two elements may share a byte. Axes that interleave count as overlapping.
    bool may_overlap_itself() const;

    std::int64_t element_size = 1;
    std::array<Axis, 3> axes;
};

}  // namespace polyglaze::base
