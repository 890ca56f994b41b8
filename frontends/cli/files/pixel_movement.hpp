#pragma once

#include "polyglaze/image.hpp"

namespace polyglaze::cli {

/// Whether a filter's result shows things at other coordinates than its input does, as after `flip`
/// or `crop`, but not after `blur`. A filter that reads anywhere is assumed to move them.
bool moves_pixels(const Image& input, const Image& result);

}  // namespace polyglaze::cli
