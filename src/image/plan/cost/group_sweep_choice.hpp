#pragma once

#include <optional>

#include "image/plan/pass.hpp"

// The part of the cost model that sizes the blocks of a sweep on a GPU. See group_sweep.hpp.

namespace polyglaze::image {

/// The best block for a pass with line buffers, or nothing if the pass had better be cut.
std::optional<BlockShape> choose_sweep_block(const Pass& pass, const GraphShape& shape,
                                             const hal::Description& device);

}  // namespace polyglaze::image
