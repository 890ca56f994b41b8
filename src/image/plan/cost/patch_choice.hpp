#pragma once

#include "image/plan/pass.hpp"

// The cost model's choice of blocks for a GPU's pass that has no line buffers and no window.

namespace polyglaze::image {

/// Chooses by how the pass reads its inputs. A pass that computes no node is a copy.
BlockShape choose_patch_block(const GraphShape& shape, const Pass& pass,
                              const hal::Description& device);

}  // namespace polyglaze::image
