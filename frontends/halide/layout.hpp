#pragma once

#include "abi.hpp"
#include "base/small_vector.hpp"
#include "compute/rectangles.hpp"

namespace polyglaze::halide {

struct Axis {
    std::int64_t min = 0;
    std::int64_t extent = 1;
    std::int64_t stride = 0;
};

/// Where a buffer's elements lie in some memory. It counts elements, not bytes.
struct Layout {
    /// As on the host, counted from the lowest address.
    static Layout of(const halide_buffer_t& buffer);

    std::int64_t count() const;

    /// The lowest place of an element, and the one after the highest.
    std::int64_t begin() const;
    std::int64_t end() const;

    /// 1 for an axis that it lacks.
    std::int64_t extent(std::size_t axis) const {
        return axis < axes.size() ? axes[axis].extent : 1;
    }

    /// The part with the mins and extents of `part`. Raises an error unless that lies within it.
    Layout cropped_to(const Layout& part) const;
    Layout sliced(int axis, std::int64_t position) const;

    /// The same elements with no gaps, the first axis innermost.
    Layout packed() const;

    std::int64_t offset = 0;  ///< Of the element at the mins.
    base::SmallVector<Axis> axes;
};

using Rectangles = std::vector<compute::Rectangle>;

/// For two layouts with the same extents.
Rectangles rectangles_between(const Layout& to, const Layout& from);

}  // namespace polyglaze::halide
