#pragma once

#include <vector>

#include "image/plan/schedule.hpp"

// The part of the cost model that fuses a graph's nodes into sweeps. See sweep.hpp.

namespace polyglaze::image {

/// What fusion must leave alone.
struct FusionLimits {
    /// Those that hold for any schedule, and the nodes around sliding windows.
    static FusionLimits of(const GraphShape& shape, const hal::Description& device);

    std::vector<bool> must_store;  ///< By `NodeId`.
    std::vector<bool> may_buffer;  ///< By `EdgeId`.
};

/// A schedule that says only which nodes are stored and which edges are line-buffered.
Schedule choose_sweeps(const GraphShape& shape, const hal::Description& device,
                       const FusionLimits& limits);

}  // namespace polyglaze::image
