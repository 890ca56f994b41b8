#pragma once

#include "image/plan/tiling/tile_model.hpp"

namespace polyglaze::image {

struct PreferredTile {
    Size size;
    std::string_view reason;  ///< For people.
    Size stretch;             ///< The pixels that a buffer gains with each column or row of a tile.
};

/// The tile that is fastest for a phase with modest halos, if memory is no concern. `areas` is
/// scratch space.
PreferredTile preferred_tile(const Plan& plan, const Graph& graph, const Phase& phase,
                             const hal::Description& device, const TileLimits& limits,
                             const TileModel& model, std::vector<Rect>& areas);

}  // namespace polyglaze::image
