#pragma once

#include "image/codegen/windows/window_builder.hpp"

// A window's mean, minimum or maximum on a CPU. A thread goes down its block one row at a time.
//
// Down the columns, the rows form *bands* that are anchored to the image. A window is the end of
// one band, some whole bands, and the start of another, as in the algorithm of van Herk and of Gil
// and Werman. Each part takes one operation for each pixel, and nothing is subtracted, so a NaN or
// a huge value affects only the windows that contain it.
//
// Along the row, where the pixels are the lanes of vectors, each *level* joins four values of the
// level below. A window is then a few values from each level.

namespace polyglaze::image::codegen {

/// The rows in a band, for a window of that radius.
std::int64_t band_rows_for(std::int64_t radius);

/// The cells from one row of the scratch array to the next, for a block of that width.
std::int64_t sliding_row_stride(std::int64_t block_width, const Reach& reach);

/// The rows of the scratch array.
std::int64_t sliding_row_count(const Reach& reach);

void emit_sliding_rows(const WindowBuilder& window);

}  // namespace polyglaze::image::codegen
