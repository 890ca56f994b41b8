#pragma once

#include "compiler/frontend/filter/description.hpp"

// Finds out which parts of a filter's maps can change with its arguments. The planner then chooses
// a plan that serves a wide range of their values.

namespace polyglaze::compiler {

/// Sets `map_may_mix` for each input of each stage. The filter's expressions must have been
/// compiled.
void analyze_footprints(FilterDescription& filter);

}  // namespace polyglaze::compiler
