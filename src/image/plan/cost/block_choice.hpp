#pragma once

#include <optional>
#include <span>

#include "hal/description.hpp"
#include "image/plan/block_shape.hpp"

// The part of the cost model that sizes a pass's blocks.

namespace polyglaze::image {

/// The block that wastes least on halos, or nothing if the line buffers fit the device with none.
/// `direct_reach` is the reach of what the pass reads straight from device memory. The block is
/// neither coarsened nor unrolled.
std::optional<BlockShape> choose_block(std::span<const LineBuffer> buffers,
                                       const hal::Description& device,
                                       const Reach& direct_reach = {});

}  // namespace polyglaze::image
