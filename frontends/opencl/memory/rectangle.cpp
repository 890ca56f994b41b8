#include "memory/rectangle.hpp"

namespace polyglaze::icd {
namespace {

/// `start + count * step`. Raises `CL_INVALID_VALUE` if that overflows.
std::size_t advance(std::size_t start, std::size_t count, std::size_t step) {
    require(count <= (SIZE_MAX - start) / step, CL_INVALID_VALUE);
    return start + count * step;
}

}  // namespace

Triple triple_at(const std::size_t* numbers) {
    require(numbers != nullptr, CL_INVALID_VALUE);
    return {numbers[0], numbers[1], numbers[2]};
}

runtime::Range range_within(std::size_t offset, std::size_t size, std::size_t limit) {
    require(size > 0 && size <= limit && offset <= limit - size, CL_INVALID_VALUE);
    return {offset, offset + size};
}

Rectangle::Rectangle(const Triple& corner, const Triple& extent, std::size_t row, std::size_t slice)
    : origin(corner), region(extent), row_pitch(row > 0 ? row : extent[0]) {
    require(std::ranges::min(region) > 0 && row_pitch >= region[0], CL_INVALID_VALUE);
    const std::size_t tight_slice = advance(0, region[1], row_pitch);
    slice_pitch = slice > 0 ? slice : tight_slice;
    require(slice_pitch >= tight_slice, CL_INVALID_VALUE);
    span.begin = advance(advance(origin[0], origin[1], row_pitch), origin[2], slice_pitch);
    const std::size_t last_slice = advance(span.begin, region[2] - 1, slice_pitch);
    span.end = advance(advance(last_slice, region[1] - 1, row_pitch), region[0], 1);
}

runtime::Range Rectangle::row(std::size_t index) const {
    const std::size_t first =
        span.begin + index / region[1] * slice_pitch + index % region[1] * row_pitch;
    return {first, first + region[0]};
}

/// The rows of each rectangle ascend, so one pass over both is enough.
bool overlap(const Rectangle& one, std::size_t one_offset, const Rectangle& other,
             std::size_t other_offset) {
    std::size_t index = 0;
    std::size_t other_index = 0;
    while (index < one.rows() && other_index < other.rows()) {
        const runtime::Range row = one.row(index).shifted(one_offset);
        const runtime::Range other_row = other.row(other_index).shifted(other_offset);
        if (row.overlaps(other_row)) {
            return true;
        }
        if (row.begin < other_row.begin) {
            ++index;
        } else {
            ++other_index;
        }
    }
    return false;
}

}  // namespace polyglaze::icd
