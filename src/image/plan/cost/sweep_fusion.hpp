#pragma once

#include "image/plan/schedule.hpp"

// The part of the cost model that cuts a graph into passes for a CPU. See sweep.hpp.

namespace polyglaze::image {

/// A schedule that says only which nodes are stored and which edges are line-buffered.
Schedule choose_sweeps(const GraphShape& shape, const hal::Description& device);

}  // namespace polyglaze::image
