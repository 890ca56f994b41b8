#pragma once

#include <algorithm>
#include <cstdint>

// Sizes, reaches and rectangles, in whole pixels.

namespace polyglaze::image {

/// The longest edge of an image. Up to here, a float holds any position exactly.
inline constexpr std::int64_t max_image_edge = 1 << 24;

/// The most pixels in one buffer, since kernels index its samples with 32 bits.
inline constexpr std::int64_t max_pixels_in_buffer = 1 << 30;

struct Size {
    std::int64_t width = 0;
    std::int64_t height = 0;

    std::int64_t pixels() const { return width * height; }
    bool contains(const Size& other) const {
        return other.width <= width && other.height <= height;
    }
    bool operator==(const Size& other) const = default;
};

// These compare the widths and the heights separately.
inline Size smallest(const Size& a, const Size& b) {
    return {std::min(a.width, b.width), std::min(a.height, b.height)};
}
inline Size largest(const Size& a, const Size& b) {
    return {std::max(a.width, b.width), std::max(a.height, b.height)};
}

/// A stencil's radius along each axis: how far from a pixel its inputs are read.
struct Reach {
    /// A distance that spans any image.
    static constexpr std::int64_t anywhere = max_image_edge;

    std::int64_t x = 0;
    std::int64_t y = 0;

    bool is_bounded() const { return x < anywhere; }
    bool operator==(const Reach& other) const = default;
};

inline Reach widest(const Reach& a, const Reach& b) {
    return {std::max(a.x, b.x), std::max(a.y, b.y)};
}

/// Pixels of an image, from `left` and `top` up to but not including `right` and `bottom`.
struct Rect {
    std::int64_t left = 0;
    std::int64_t top = 0;
    std::int64_t right = 0;
    std::int64_t bottom = 0;

    static Rect of(const Size& size) { return {0, 0, size.width, size.height}; }

    Size size() const { return {right - left, bottom - top}; }
    bool is_empty() const { return right <= left || bottom <= top; }
    bool contains(const Rect& other) const { return intersection(other) == other; }
    bool operator==(const Rect& other) const = default;

    Rect grown(const Reach& reach) const {
        return {left - reach.x, top - reach.y, right + reach.x, bottom + reach.y};
    }

    /// The pixels that reads of this rectangle touch in an image that repeats its edges. The result
    /// is never empty.
    Rect clamped_to(const Size& image) const {
        return {std::clamp<std::int64_t>(left, 0, image.width - 1),
                std::clamp<std::int64_t>(top, 0, image.height - 1),
                std::clamp<std::int64_t>(right, 1, image.width),
                std::clamp<std::int64_t>(bottom, 1, image.height)};
    }

    /// This rectangle moved into an image by the shortest way, and cut to size if it is larger.
    Rect moved_into(const Size& image) const {
        const auto [width, height] = smallest(size(), image);
        const auto x = std::clamp<std::int64_t>(left, 0, image.width - width);
        const auto y = std::clamp<std::int64_t>(top, 0, image.height - height);
        return {x, y, x + width, y + height};
    }

    /// The result is empty unless the two overlap.
    Rect intersection(const Rect& other) const {
        return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
                std::min(bottom, other.bottom)};
    }

    /// The same pixels, counted from the top left corner of `frame`.
    Rect relative_to(const Rect& frame) const {
        return {left - frame.left, top - frame.top, right - frame.left, bottom - frame.top};
    }

    /// The smallest rectangle that contains both. Only this one may be empty.
    Rect joined(const Rect& other) const {
        if (is_empty()) {
            return other;
        }
        return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
                std::max(bottom, other.bottom)};
    }
};

constexpr std::int64_t divide_up(std::int64_t amount, std::int64_t step) {
    return (amount + step - 1) / step;
}

/// The size with its longer edge halved, rounding up.
inline Size halved(Size size) {
    std::int64_t& edge = size.width > size.height ? size.width : size.height;
    edge = divide_up(edge, 2);
    return size;
}

}  // namespace polyglaze::image
