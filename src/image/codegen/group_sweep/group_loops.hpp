#pragma once

#include "image/codegen/pixel_evaluator.hpp"

// The loops of a pass with line buffers on a GPU. plan/group_sweep.hpp describes the order.
//
// If the kernel `tries_opaque`, it has the sweep twice. The first version takes the inputs' alpha
// as 1, so that it is the same in every pixel, and is neither buffered nor filtered pixel by pixel.
// At the first block for which that is untrue, the general version takes over. Both give the same
// bits.

namespace polyglaze::image::codegen {

/// `write` is called once for each pixel of the launch's area.
void emit_group_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                      const PixelWriter& write);

}  // namespace polyglaze::image::codegen
