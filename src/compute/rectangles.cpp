#include "compute/rectangles.hpp"

#include <algorithm>

namespace polyglaze::compute {
namespace {

/// Merges each axis into the next inner one if the two are contiguous in both arrays. The first
/// axis of the result has a stride of 1 in both.
std::vector<Stride> joined(std::vector<Stride> axes) {
    std::ranges::sort(axes, {}, [](const Stride& axis) { return std::abs(axis.to); });
    std::vector<Stride> fewer{{1, 1, 1}};
    for (const Stride& axis : axes) {
        Stride& inner = fewer.back();
        if (axis.to == inner.count * inner.to && axis.from == inner.count * inner.from) {
            inner.count *= axis.count;
        } else if (axis.count > 1) {
            fewer.push_back(axis);
        }
    }
    return fewer;
}

std::vector<Rectangle> repeated(const std::vector<Rectangle>& rectangles, const Stride& axis) {
    std::vector<Rectangle> all;
    all.reserve(rectangles.size() * axis.count);
    for (std::int64_t index = 0; index < axis.count; ++index) {
        for (Rectangle rectangle : rectangles) {
            rectangle.to.offset += index * axis.to;
            rectangle.from.offset += index * axis.from;
            all.push_back(rectangle);
        }
    }
    return all;
}

}  // namespace

std::vector<Rectangle> rectangles_along(std::vector<Stride> axes, std::uint64_t to,
                                        std::uint64_t from) {
    if (std::ranges::any_of(axes, [](const Stride& axis) { return axis.count <= 0; })) {
        return {};
    }
    axes = joined(std::move(axes));
    const std::int64_t length = axes.front().count;
    axes.erase(axes.begin());

    Rectangle first{{to}, {from}, static_cast<std::uint64_t>(length)};
    const auto rows_along = [&](const Stride& axis) {
        return std::min(axis.to, axis.from) >= length ? axis.count : 0;
    };
    if (const auto rows = std::ranges::max_element(axes, {}, rows_along);
        rows != axes.end() && rows_along(*rows) > 0) {
        first.to.pitch = rows->to;
        first.from.pitch = rows->from;
        first.rows = rows->count;
        axes.erase(rows);
    }
    std::vector<Rectangle> rectangles{first};
    for (const Stride& axis : axes) {
        rectangles = repeated(rectangles, axis);
    }
    return rectangles;
}

}  // namespace polyglaze::compute
