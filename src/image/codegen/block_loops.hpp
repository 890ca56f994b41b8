#pragma once

#include "image/codegen/pixel_evaluator.hpp"

// The loops of a pass without line buffers on a GPU. A work group moves down its column of the
// image one block at a time.

namespace polyglaze::image::codegen {

/// Appends the loops, and sets the size of the work group. `write` is called only for the pixels
/// inside the launch's area.
void emit_block_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                      const PixelWriter& write);

}  // namespace polyglaze::image::codegen
