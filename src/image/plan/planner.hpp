#pragma once

#include <vector>

#include "image/plan/plan.hpp"

// Turns a schedule into a plan: stored images, passes and phases.

namespace polyglaze::image {

struct PlanOptions {
    /// Where a result goes. `external` is the application's memory on the device.
    enum class Destination { host, device, external };

    struct Result {
        Packing packing;  ///< As the device holds it.
        Destination destination = Destination::host;
    };

    std::vector<Result> results;  ///< For each of the graph's results.

    /// Whether images that are read anywhere stay off the device, which must have buffers.
    bool spills = false;
};

/// The schedule must be valid. The planner adds the copies that sources and destinations need.
Plan make_plan(const GraphShape& shape, Schedule schedule, const hal::Description& device,
               const PlanOptions& options);

}  // namespace polyglaze::image
