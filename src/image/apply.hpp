#pragma once

#include <vector>

#include "image/arguments.hpp"

namespace polyglaze::image {

/// Adds a filter's steps to the graph, with the conversions that they need.
Picture apply(const Filter& filter, const Picture& first_input,
              const std::vector<Argument>& arguments);

}  // namespace polyglaze::image
