#pragma once

#include <functional>
#include <memory>

#include "image/plan/planner.hpp"
#include "image/plan/tiling/tiler.hpp"

// Fits a render to its limits: decides where its phases end and what goes to the disk, and tiles
// it.
//
// Halos add up along a chain of stencils, and multiply along a chain of warps. Where tiles would
// repeat too much work for that reason, the phase is *split*: the images that cross some point of
// it are completed first, so that the halos start anew there.

namespace polyglaze::image {

struct FittedPlan {
    std::shared_ptr<const Plan> plan;
    PlanStorage storage;
    std::vector<Tiling> tilings;
};

struct FitRequest {
    const Graph& graph;
    const hal::Description& device;
    TileLimits limits;

    /// Gives the plan for a choice of storage, always with the same schedule.
    std::function<std::shared_ptr<const Plan>(const PlanStorage&)> plan_with;

    bool may_split = true;

    /// The bytes of the streams that are too large to keep, if another device may have to start
    /// again from them. A split then copies them to the disk, unless it takes far less room itself.
    std::uint64_t bytes_to_secure = 0;

    /// Whether an earlier plan of the render has done that, so that this one must read the copies.
    bool has_spilled_streams = false;
};

/// Raises `limit_exceeded` if the render does not fit, or would repeat so much work in the memory
/// that it has that its time would be out of proportion. The error tells the memory that would do.
FittedPlan fit_plan(const FitRequest& request);

}  // namespace polyglaze::image
