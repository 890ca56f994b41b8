#pragma once

#include <set>
#include <string>
#include <vector>

#include "image/plan/plan.hpp"

namespace polyglaze::image {

/// The passes that run tile by tile to give one slot that ends a phase. A plan has more than one
/// phase only if a filter may read anywhere.
struct Phase {
    std::vector<std::size_t> passes;
    std::size_t output = 0;
    Size size;    ///< Of the output.
    Size extent;  ///< Of the part of it that is wanted, wherever that lies.
    Size tile;
    std::size_t tiles_in_flight = 1;
    std::string reason;  ///< What decided the tile's size.

    /// For each tiled slot, the most that a tile's piece of it usually measures. Allocating this
    /// much for every tile lets the pool reuse the memory.
    BySlot<Size> largest_pieces;

    std::uint64_t page_memory = 0;  ///< For each slot that is read in pages.

    std::vector<std::size_t> last_to_need;  ///< These results of earlier phases.
};

/// The pixels that one tile of a phase needs of each slot that it reads within a reach.
BySlot<Rect> needed_areas(const Plan& plan, const Phase& phase, const Rect& tile);

/// For each of `slots`, the most that a tile needs if no image's edge cuts that short.
BySlot<Size> uncut_pieces(const Plan& plan, const Phase& phase, const std::set<std::size_t>& slots,
                          const Size& tile);

/// For each slot, the last pass of the phase that reads it.
BySlot<std::size_t> last_readers(const Plan& plan, const Phase& phase);

}  // namespace polyglaze::image
