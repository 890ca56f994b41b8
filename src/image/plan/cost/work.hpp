#pragma once

#include "image/plan/plan.hpp"

// Estimates of work, in scalar operations. They weigh one way of cutting a render against another,
// and turn the measured time of one launch into the expected time of the next.

namespace polyglaze::image {

/// The work of computing an area of a pass's output, with the halos of its fused nodes.
double work_of_pass(const Plan& plan, const Graph& graph, const Pass& pass, const Rect& area);

/// The sizes of the areas that a pass computes well.
struct Granularity {
    Size block;                   ///< A part of a block costs as much as all of it.
    std::int64_t min_pixels = 0;  ///< Fewer leave much of the device idle.
};

Granularity granularity_of(const Graph& graph, const Pass& pass, const hal::Description& device);

}  // namespace polyglaze::image
