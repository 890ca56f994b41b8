#pragma once

#include "image/codegen/windows/window_builder.hpp"

// A long window's rank on a GPU, in a time that grows with the window's side whatever the samples
// are. A work group takes a *run* of pixels along a row, one for each invocation, and does a radix
// selection for all of them at once. Each *round* reads the run's samples once, and finds the next
// digit of every pixel's key. The digits so far are the pixel's *prefix*.
//
// A sample counts for the pixels that have its prefix and have it in their windows. With the pixels
// sorted by prefix and then by position, those are one range, which binary searches find. The
// sample is added at that range's start and subtracted at its end, and a prefix sum then gives each
// pixel its histogram of the next digit.

namespace polyglaze::image::codegen {

void emit_rank_runs(const WindowBuilder& window);

}  // namespace polyglaze::image::codegen
