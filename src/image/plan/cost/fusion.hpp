#pragma once

#include "image/plan/schedule.hpp"

// The part of the cost model that cuts a graph into passes for a GPU.

namespace polyglaze::image {

/// How often each pixel of a node may be recomputed before storing the node is cheaper.
std::uint32_t max_repeats_of(const NodeShape& node);

/// A schedule that says only which nodes are stored and which edges are line-buffered.
Schedule choose_fusion(const GraphShape& shape, const hal::Description& device);

}  // namespace polyglaze::image
