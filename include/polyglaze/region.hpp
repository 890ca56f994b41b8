#pragma once

#include <cstdint>
#include <functional>

#include "polyglaze/pixels.hpp"

// Images that are streamed through callbacks, and so are never whole in memory.
//
// A render calls the callbacks on the rendering thread, with regions of the full width, from the
// top down, and for each row once. The view is tightly packed, holds just the region, and is valid
// during the call. An exception from a callback stops the render and reaches the caller.

namespace polyglaze {

/// A rectangle of pixels, from the image's top left. A plain value.
struct Region {
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t width = 0;
    std::int64_t height = 0;

    bool operator==(const Region& other) const = default;
};

/// Fills the view with the region's pixels. Rows below the last needed one are not requested.
using RegionSource = std::function<void(const Region&, const ImageView&)>;

/// Receives a region of the result.
using RegionSink = std::function<void(const Region&, const ConstImageView&)>;

}  // namespace polyglaze
