#pragma once

#include "image/codegen/pixel_evaluator.hpp"

// The loops of a pass on a CPU, where a work group is one thread that sweeps down its column of the
// image. plan/sweep.hpp describes the order.
//
// If the kernel `tries_opaque`, it has the sweep twice. The first version takes every alpha as 1,
// so it neither weights color by alpha nor buffers alpha. At the first row for which that is
// untrue, the general version takes over. Both give the same bits.

namespace polyglaze::image::codegen {

/// `write` is called once for each pixel of the launch's area, unless the kernel `tries_opaque`.
void emit_row_loops(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels,
                    const PixelWriter& write);

}  // namespace polyglaze::image::codegen
