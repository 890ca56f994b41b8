#pragma once

#include "image/codegen/windows/window_builder.hpp"

// A window's mean, minimum or maximum on a GPU, along one axis or both. A work group moves down a
// strip of the image, with an invocation for each column. In each step it finds the windows of the
// columns for one band of rows, and then the windows along those rows, in shared memory.
//
// Both axes use van Herk's algorithm on *bands* of 8 pixels, which are anchored to the image. A
// window is a suffix of the band in which it starts, some whole bands, and the pixels after those.
// So nothing is subtracted, and a sum has one order under any tiling.

namespace polyglaze::image::codegen {

/// The columns that a work group reads, with its halo.
std::int64_t columns_of_band_group(const PassKernel::Window& kernel);

void emit_sliding_bands(const WindowBuilder& window);

}  // namespace polyglaze::image::codegen
