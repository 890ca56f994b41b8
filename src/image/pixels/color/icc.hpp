#pragma once

#include <string>
#include <string_view>

#include "image/pixels/color/space.hpp"

// ICC profiles, through LittleCMS.

namespace polyglaze::color {

/// With the relative colorimetric intent. A matrix profile becomes arithmetic. Any other becomes
/// the curves, matrices and tables that LittleCMS itself would go through.
Space read_profile(std::string_view bytes);

/// A profile for a space that was not made from one. Empty if its curve is PQ or HLG.
std::string write_profile(const Space& space, bool is_grey);

}  // namespace polyglaze::color
