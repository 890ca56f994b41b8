#pragma once

#include <functional>

#include "compiler/dsl/number.hpp"

// Sampling between pixels. The textures of compute kernels and the filter language's `pgz_sample`
// are both lowered to this.

namespace polyglaze::ir {

/// Gives the channels of the pixel at an integer position. It decides what lies outside the image.
/// Where the boolean `has_weight` is false, the channels are not used.
using PixelFetch = std::function<Numbers(const Vec2& pixel, Number has_weight)>;

/// Interpolates among the four pixels around a point, which lies `offset` (floats, in pixels) from
/// the center of `pixel` (integers). With the point in two parts, a large image loses no precision.
/// A pixel whose weight is zero is left out, even if it is NaN or infinite.
Numbers sample_bilinear(const Vec2& pixel, const Vec2& offset, const PixelFetch& fetch);

}  // namespace polyglaze::ir
