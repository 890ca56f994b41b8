#pragma once

#include <functional>
#include <string>
#include <vector>

#include "image/pipeline/graph_template.hpp"

namespace polyglaze::image {

/// Gives the key of the plan that a template's present values need. It may raise an `Error` for
/// values that the filters refuse.
using PlanKeyOf = std::function<std::string(const GraphTemplate&)>;

/// Returns copies of the template whose values together need every plan that its variables' ranges
/// do, starting with the present values. Raises `limit_exceeded` if there are too many.
///
/// A filter can branch on its arguments in any way, so this samples: evenly, at the whole numbers
/// of a short range, and by bisection wherever neighboring samples differ.
std::vector<GraphTemplate> cover_ranges(const GraphTemplate& present, const PlanKeyOf& key_of);

}  // namespace polyglaze::image
