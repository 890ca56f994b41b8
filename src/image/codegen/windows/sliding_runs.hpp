#pragma once

#include "image/codegen/windows/window_builder.hpp"

// A window's mean, minimum or maximum along one axis, on a GPU. Each invocation takes a *run* of
// pixels along that axis, and goes through it one band of pixels at a time.
//
// The bands are anchored to the image. A window is the end of one band, some whole bands, and the
// pixels after those. A band's ends stay in registers, and the whole bands' totals in a ring. The
// bands that fill the ring once are a *segment*, so the whole bands are in turn the end of one
// segment and the start of the next. Each pixel is read twice, and nothing is subtracted.

namespace polyglaze::image::codegen {

/// The pixels in a band. A window must have more than two bands' pixels.
inline constexpr std::int64_t run_band_pixels = 8;

/// The whole bands in a window of that radius.
constexpr std::int64_t whole_bands_in(std::int64_t radius) {
    return 2 * radius / run_band_pixels - 1;
}

void emit_sliding_runs(const WindowBuilder& window);

}  // namespace polyglaze::image::codegen
