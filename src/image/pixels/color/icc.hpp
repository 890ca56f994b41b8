#pragma once

#include <string>
#include <string_view>

#include "image/pixels/color/space.hpp"

// Reads and writes ICC profiles, through LittleCMS.

namespace polyglaze::color {

/// Reads a profile, with the relative colorimetric intent. A matrix profile becomes formulas. Any
/// other profile becomes the curves, matrices and tables that LittleCMS itself would apply.
Space read_profile(std::string_view bytes);

/// Writes a profile for a space that was not made from one. Empty if its curve is PQ or HLG.
std::string write_profile(const Space& space, bool is_grey);

}  // namespace polyglaze::color
