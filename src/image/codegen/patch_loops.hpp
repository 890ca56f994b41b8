#pragma once

#include "image/codegen/pixel_evaluator.hpp"

// The loops of a GPU's compute kernel that has no line buffers. A work group moves down its column
// of the image one block at a time, and each invocation computes a patch of the block's pixels.
//
// There may be two versions of the loops. A column that lies inside the area, and whose runs of
// pixels are aligned in every buffer, needs no edge tests and moves whole runs. Any other column
// moves single pixels, which neighboring invocations take side by side.

namespace polyglaze::image::codegen {

/// Appends the loops, and sets the size of the work group. `write` is called only for the pixels
/// inside the launch's area.
void emit_patch_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                      const PixelWriter& write);

}  // namespace polyglaze::image::codegen
