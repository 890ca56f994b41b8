#pragma once

#include <cstdint>
#include <vector>

#include "image/graph/apply/arguments.hpp"

namespace polyglaze::image {

inline constexpr std::int64_t max_graph_depth = 1 << 16;

/// Adds a filter's steps to the graph, with the conversions that they need.
ImageValue apply(const Filter& filter, const ImageValue& first_input,
                 const std::vector<Argument>& arguments);

}  // namespace polyglaze::image
