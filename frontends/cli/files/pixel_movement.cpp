#include "files/pixel_movement.hpp"

#include <algorithm>
#include <cstdint>

namespace polyglaze::cli {
namespace {

/// If no side of an image is longer than this, an ordinary blur may read every pixel.
constexpr std::int64_t small_image_edge = 256;

/// Whether a range is centered on a position, as far as the axis from 0 to `size` allows.
bool is_centered(std::int64_t start, std::int64_t length, std::int64_t position,
                 std::int64_t size) {
    const std::int64_t end = start + length;
    const std::int64_t radius = std::max(position - start, end - 1 - position);
    return start == std::max<std::int64_t>(position - radius, 0) &&
           end == std::min(position + radius + 1, size);
}

/// Whether one pixel of the result depends only on a neighborhood of the same pixel of the input.
bool stays_in_place(const Image& input, const Image& result, std::int64_t x, std::int64_t y) {
    const Region needed = result.region_needed(input, {x, y, 1, 1});
    if (needed == Region{0, 0, input.width(), input.height()}) {
        return std::max(input.width(), input.height()) <= small_image_edge;
    }
    return is_centered(needed.x, needed.width, x, input.width()) &&
           is_centered(needed.y, needed.height, y, input.height());
}

}  // namespace

bool moves_pixels(const Image& input, const Image& result) {
    const std::int64_t width = input.width();
    const std::int64_t height = input.height();
    if (result.width() != width || result.height() != height) {
        return true;
    }
    // Test four points, since those determine any perspective transform. They lie away from the
    // edges, where reads would be clamped.
    for (const std::int64_t y : {height / 4, 3 * height / 4}) {
        for (const std::int64_t x : {width / 4, 3 * width / 4}) {
            if (!stays_in_place(input, result, x, y)) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace polyglaze::cli
