#include "buffers/element_layout.hpp"

#include <span>

#include "base/fail.hpp"

namespace polyglaze::halide {
namespace {

/// Far beyond any memory, and far below where sums of such numbers overflow.
constexpr std::int64_t most_elements = std::int64_t{1} << 48;

void require_sane(const ElementLayout& layout) {
    double count = 1;
    for (const Axis& axis : layout.axes) {
        count *= static_cast<double>(axis.extent);
        if (axis.extent < 0) {
            base::fail(ErrorCode::invalid_argument, "a buffer has an extent of {}", axis.extent);
        }
        if (count > most_elements || std::abs(axis.extent * axis.stride) > most_elements) {
            base::fail(ErrorCode::limit_exceeded, "a buffer has more than 2^48 elements");
        }
    }
}

}  // namespace

ElementLayout ElementLayout::of(const halide_buffer_t& buffer) {
    ElementLayout layout;
    for (const halide_dimension_t& dimension : std::span(buffer.dim, buffer.dimensions)) {
        layout.axes.push_back({dimension.min, dimension.extent, dimension.stride});
    }
    require_sane(layout);
    layout.offset = -layout.begin();
    return layout;
}

std::int64_t ElementLayout::count() const {
    std::int64_t count = 1;
    for (const Axis& axis : axes) {
        count *= axis.extent;
    }
    return count;
}

std::int64_t ElementLayout::begin() const {
    std::int64_t lowest = offset;
    for (const Axis& axis : axes) {
        lowest += std::min<std::int64_t>(axis.stride, 0) * (axis.extent - 1);
    }
    return count() == 0 ? offset : lowest;
}

std::int64_t ElementLayout::end() const {
    std::int64_t highest = offset;
    for (const Axis& axis : axes) {
        highest += std::max<std::int64_t>(axis.stride, 0) * (axis.extent - 1);
    }
    return count() == 0 ? offset : highest + 1;
}

ElementLayout ElementLayout::cropped_to(const ElementLayout& part) const {
    if (part.axes.size() != axes.size()) {
        base::fail(ErrorCode::invalid_argument, "the source has {} dimensions, the destination {}",
                   axes.size(), part.axes.size());
    }
    ElementLayout cropped{offset};
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const Axis& whole = axes[index];
        const auto [min, extent, ignored] = part.axes[index];
        if (min < whole.min || min + extent > whole.min + whole.extent) {
            base::fail(ErrorCode::invalid_argument,
                       "{} to {} of dimension {} is wanted, and the source has {} to {}", min,
                       min + extent - 1, index, whole.min, whole.min + whole.extent - 1);
        }
        cropped.offset += (min - whole.min) * whole.stride;
        cropped.axes.push_back({min, extent, whole.stride});
    }
    return cropped;
}

ElementLayout ElementLayout::sliced(int axis, std::int64_t position) const {
    if (axis < 0 || axis >= std::ssize(axes)) {
        base::fail(ErrorCode::invalid_argument, "the buffer has no dimension {}", axis);
    }
    ElementLayout thin = *this;
    thin.axes[axis] = {position, 1};
    ElementLayout slice{cropped_to(thin).offset};
    for (const Axis& kept : axes) {
        if (&kept != &axes[axis]) {
            slice.axes.push_back(kept);
        }
    }
    return slice;
}

ElementLayout ElementLayout::packed() const {
    ElementLayout tight{0, axes};
    std::int64_t stride = 1;
    for (Axis& axis : tight.axes) {
        axis.stride = stride;
        stride *= axis.extent;
    }
    return tight;
}

Rectangles rectangles_between(const ElementLayout& to, const ElementLayout& from) {
    std::vector<compute::Stride> strides;
    strides.reserve(to.axes.size());
    for (std::size_t axis = 0; axis < to.axes.size(); ++axis) {
        strides.push_back({to.axes[axis].extent, to.axes[axis].stride, from.axes[axis].stride});
    }
    return compute::rectangles_along(std::move(strides), to.offset, from.offset);
}

}  // namespace polyglaze::halide
