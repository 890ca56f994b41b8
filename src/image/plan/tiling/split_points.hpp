#pragma once

#include <vector>

#include "image/plan/plan.hpp"

namespace polyglaze::image {

/// Ways to split the chosen phases of a plan, from once each to after every pass. Each is a value
/// for `PlanStorage::completed`. Among nearby points, it splits where the fewest bytes cross.
std::vector<std::vector<NodeId>> ways_to_split(const Plan& plan, const Graph& graph,
                                               const std::vector<bool>& chosen_phases);

}  // namespace polyglaze::image
