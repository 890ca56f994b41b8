#pragma once

#include "image/codegen/windows/rank_blocks.hpp"

// Ranks any floats, in a time that grows with the window's side. The block's samples are sorted
// once, so a window is a set of places in that order, with one bit for each. The window snakes
// through the block, and each move flips the bits of one row or column at either end. The place of
// the wanted rank moves little, and is found by counting bits from the last one.

namespace polyglaze::image::codegen {

void rank_sorted(const RankedChannel& channel);

}  // namespace polyglaze::image::codegen
