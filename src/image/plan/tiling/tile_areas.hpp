#pragma once

#include <vector>

#include "image/plan/plan.hpp"

// Bounds inference: which part of each stored image a tile needs. Footprints are followed backward
// from the phase's outputs.

namespace polyglaze::image {

/// Sets `areas[image]` for each image that the phase writes, or reads within a reach. An area is
/// empty only for an output that is smaller than the first, and for what only that output needs.
/// `areas` gets an entry for every image of the plan, and nothing is allocated once it has them.
void needed_areas(const Plan& plan, const Graph& graph, const Phase& phase, const Rect& tile,
                  std::vector<Rect>& areas);

/// One step of that: widens the areas of a pass's inputs to what it reads for its output's area.
void add_areas_read(const Plan& plan, const Graph& graph, const Pass& pass,
                    std::vector<Rect>& areas);

/// For each of `phase.tiled`, the most that a tile of this size needs, wherever it lies, if the
/// images' edges do not cut that short. `areas` is scratch space.
std::vector<Size> unclamped_sizes(const Plan& plan, const Graph& graph, const Phase& phase,
                                  const Size& tile, std::vector<Rect>& areas);

}  // namespace polyglaze::image
