#pragma once

#include <tuple>
#include <vector>

#include "image/plan/plan.hpp"

// Turns a schedule into a plan: stored images, passes and phases.

namespace polyglaze::image {

/// Which images are complete before they are read, beyond those that must be, and where they are.
struct PlanStorage {
    /// Nodes that a pass writes and that end a phase, in ascending order.
    std::vector<NodeId> completed = {};

    /// Whether the images between phases stay off the device. If any is read anywhere, the device
    /// must have buffers.
    bool spills = false;

    /// Whether streams are copied to the disk first, so that no rows of them need be held.
    bool spills_streams = false;

    bool splits_phases() const { return !completed.empty() || spills_streams; }

    static auto fields(auto& self) {
        return std::tie(self.completed, self.spills, self.spills_streams);
    }
};

struct PlanOptions {
    /// Where a result goes. `external` is the application's memory on the device.
    enum class Destination { host, device, external };

    struct Result {
        Packing packing;  ///< As the device holds it.
        Destination destination = Destination::host;
    };

    std::vector<Result> results;  ///< For each of the graph's results.
    PlanStorage storage = {};
};

/// The schedule must be valid. The planner adds the copies that sources and destinations need.
Plan make_plan(const GraphShape& shape, Schedule schedule, const hal::Description& device,
               const PlanOptions& options);

}  // namespace polyglaze::image
