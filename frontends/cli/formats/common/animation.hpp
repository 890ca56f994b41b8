#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "formats/codec.hpp"
#include "polyglaze/region.hpp"

// What the encoders of animations have in common.

namespace polyglaze::cli {

/// Counts an animation's time in a format's ticks, so that rounding errors do not accumulate over
/// frames.
template <class Ticks>
class FrameClock {
public:
    /// Advances by one frame, and returns its duration in ticks.
    std::int64_t advance(const Page& frame) {
        const std::int64_t start = now();
        elapsed_ += frame.duration;
        return now() - start;
    }

    /// As `advance`, for a format that does not allow a duration of 0. A frame with no duration
    /// gets 100 ms, as in browsers.
    std::int64_t advance_visibly(const Page& frame) {
        const std::int64_t ticks = advance(frame);
        const Ticks fallback =
            frame.duration.count() > 0 ? Ticks(1) : std::chrono::milliseconds(100);
        return ticks > 0 ? ticks : fallback.count();
    }

private:
    std::int64_t now() const { return std::chrono::round<Ticks>(elapsed_).count(); }

    std::chrono::duration<double, std::milli> elapsed_{};
};

/// The bounding box of the pixels for whose row-major index `is_wanted` is true. If there are none,
/// it is the first pixel, since a frame cannot be empty.
template <class Predicate>
Region bounding_box(std::int64_t width, std::int64_t height, const Predicate& is_wanted) {
    std::int64_t left = width;
    std::int64_t top = height;
    std::int64_t right = 0;
    std::int64_t bottom = 0;
    for (std::int64_t y = 0; y < height; ++y) {
        for (std::int64_t x = 0; x < width; ++x) {
            if (is_wanted(y * width + x)) {
                left = std::min(left, x);
                top = std::min(top, y);
                right = std::max(right, x + 1);
                bottom = y + 1;
            }
        }
    }
    return right == 0 ? Region{0, 0, 1, 1} : Region{left, top, right - left, bottom - top};
}

}  // namespace polyglaze::cli
