#include "base/strided_array.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/fail.hpp"

namespace polyglaze::base {

void StridedArray::require_plausible() const {
    for (const Axis& axis : axes) {
        if (axis.stride > max_span / axis.count || axis.stride < -max_span / axis.count) {
            fail(ErrorCode::invalid_argument, "a stride of {} bytes is beyond any memory",
                 axis.stride);
        }
    }
}

StridedArray::Span StridedArray::span() const {
    Span span{0, element_size};
    for (const Axis& axis : axes) {
        (axis.stride < 0 ? span.first : span.end) += axis.stride * (axis.count - 1);
    }
    return span;
}

bool StridedArray::may_overlap_itself() const {
    std::array<Axis, 3> inner_first = axes;
    std::ranges::sort(inner_first, {}, [](const Axis& axis) { return std::abs(axis.stride); });
    std::int64_t inner_bytes = element_size;
    for (const Axis& axis : inner_first) {
        if (axis.count > 1 && std::abs(axis.stride) < inner_bytes) {
            return true;
        }
        inner_bytes += std::abs(axis.stride) * (axis.count - 1);
    }
    return false;
}

}  // namespace polyglaze::base
