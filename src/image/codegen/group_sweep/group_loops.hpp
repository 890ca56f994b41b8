#pragma once

#include "image/codegen/pixel_evaluator.hpp"

// The loops of a pass with line buffers on a GPU. plan/group_sweep.hpp describes the order.

namespace polyglaze::image::codegen {

/// `write` is called once for each pixel of the launch's area.
void emit_group_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                      const PixelWriter& write);

}  // namespace polyglaze::image::codegen
