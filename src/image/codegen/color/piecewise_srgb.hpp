#pragma once

#include "image/codegen/pass_builder.hpp"

// The sRGB curves for samples of 8 or 16 bits, as piecewise polynomials. Each coefficient comes
// from a table of 16 or 32 floats, which takes one instruction on a CPU whose registers have 16
// lanes. Such a CPU then needs no division, root or power.

namespace polyglaze::image::codegen {

/// Takes 0 to 1. The result is exact at both ends, and in between off by at most 5 parts in a
/// million.
Number piecewise_srgb_to_linear(Number x);

/// Gives the sample that is to be stored, as a float from 0 to 1. Before it is rounded, it is off
/// by at most 0.01 of a level for 8 bits, and 0.2 for 16.
Number piecewise_linear_to_srgb(Number x, int bits);

}  // namespace polyglaze::image::codegen
