#pragma once

#include <vector>

#include "image/plan/plan.hpp"

// Grouping a plan's passes into phases.

namespace polyglaze::image {

/// The phases of a plan whose images, passes and results are complete.
std::vector<Phase> make_phases(const Plan& plan);

}  // namespace polyglaze::image
