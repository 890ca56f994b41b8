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
struct ElementLayout {
    /// The buffer's layout on the host, counted from its lowest address.
    static ElementLayout of(const halide_buffer_t& buffer);

    std::int64_t count() const;

    /// The lowest offset of an element, and the offset after the highest.
    std::int64_t begin() const;
    std::int64_t end() const;

    /// Returns 1 for an axis that the buffer lacks.
    std::int64_t extent(std::size_t axis) const {
        return axis < axes.size() ? axes[axis].extent : 1;
    }

    /// The layout of the part that has the mins and extents of `part`. Raises an error unless that
    /// part lies within this layout.
    ElementLayout cropped_to(const ElementLayout& part) const;
    ElementLayout sliced(int axis, std::int64_t position) const;

    /// The same elements with no gaps, the first axis innermost.
    ElementLayout packed() const;

    std::int64_t offset = 0;  ///< Of the element at the mins.
    base::SmallVector<Axis> axes;
};

using Rectangles = std::vector<compute::Rectangle>;

/// The rectangles that copy between two layouts with the same extents.
Rectangles rectangles_between(const ElementLayout& to, const ElementLayout& from);

}  // namespace polyglaze::halide
