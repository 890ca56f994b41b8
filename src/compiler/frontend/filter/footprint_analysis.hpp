#pragma once

#include "compiler/frontend/filter/description.hpp"

// Finds out which parts of a filter's reaches and maps can change with its arguments. The planner
// then chooses a plan that serves a wide range of their values.

namespace polyglaze::compiler {

/// Sets `map_may_mix` and `has_constant_reach` for each input of each stage. The filter's
/// expressions must have been compiled.
void analyze_footprints(FilterDescription& filter);

}  // namespace polyglaze::compiler
