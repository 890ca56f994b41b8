#pragma once

#include "image/plan/schedule.hpp"

// The part of the cost model that cuts a graph into passes for a GPU. It fuses as for a CPU
// (sweep_fusion.hpp), and then cuts each pass that takes too many registers or too much shared
// memory.

namespace polyglaze::image {

/// A schedule that says only which nodes are stored and which edges are line-buffered.
Schedule choose_fusion(const GraphShape& shape, const hal::Description& device);

}  // namespace polyglaze::image
