#pragma once

#include "image/codegen/windows/rank_blocks.hpp"

// Ranks bytes in constant time, after Perreault and Hebert. Each column has a histogram of the
// window's rows. As the window moves along a row, its own histogram gains one column's and loses
// another's, with the bins as the lanes of vectors. All the histograms are cumulative, so a binary
// search finds the rank.

namespace polyglaze::image::codegen {

/// The longest side of a window. A column's counters have 8 bits, and a window's 16.
inline constexpr std::int64_t max_side_for_bytes = 255;

/// The counters that samples with so many columns need.
std::int64_t byte_counters_for(std::int64_t columns);

/// `counters` is the argument that has their number.
void rank_bytes(const RankedChannel& channel, const UniformSlot& counters);

}  // namespace polyglaze::image::codegen
