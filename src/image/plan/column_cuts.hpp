#pragma once

#include "image/plan/block_shape.hpp"

// How a launch of a GPU's sweep is cut into work groups. They are few and long, so the launch takes
// as long as the compute unit that gets the most.

namespace polyglaze::image {

/// The parts into which each column is cut, from the top. The last may be shorter than the others.
struct ColumnCuts {
    std::int64_t parts = 1;
    std::int64_t steps = 1;         ///< The blocks in a part.
    std::int64_t longer_parts = 0;  ///< So many come first that have one block more.
};

/// `blocks` is the size of the launch's area, in blocks.
ColumnCuts cut_columns(const BlockShape& block, const Size& blocks, std::int64_t warmup_steps);

}  // namespace polyglaze::image
