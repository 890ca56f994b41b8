#pragma once

#include "image/plan/schedule.hpp"

// The part of the cost model that cuts a graph into passes.

namespace polyglaze::image {

/// A schedule that says only which nodes are stored and which edges are line-buffered.
Schedule choose_fusion(const GraphShape& shape, const hal::Description& device);

}  // namespace polyglaze::image
