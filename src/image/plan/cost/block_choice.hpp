#pragma once

#include "hal/description.hpp"
#include "image/plan/block_shape.hpp"

// The part of the cost model that sizes a pass's blocks.

namespace polyglaze::image {

/// For a CPU's pass, a sliding window or a draw. `direct_reach` is the reach of what the pass reads
/// straight from device memory.
BlockShape choose_block(const hal::Description& device, const Reach& direct_reach = {});

}  // namespace polyglaze::image
