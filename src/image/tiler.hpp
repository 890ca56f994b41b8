#pragma once

#include <limits>
#include <string>
#include <vector>

#include "image/plan.hpp"

namespace polyglaze::image {

/// The passes that run tile by tile to give one slot that ends a phase. A plan has more than one
/// phase only if a filter may read anywhere.
struct Phase {
    std::vector<std::size_t> passes;
    std::size_t output = 0;
    Size size;  ///< Of the output.
    Size tile;
    std::size_t tiles_in_flight = 1;
    std::string reason;  ///< What decided the tile's size.

    /// For each slot, the most that a tile's piece of it usually measures. Allocating this much for
    /// every tile lets the pool reuse the memory.
    std::vector<Size> largest_pieces;

    std::uint64_t page_memory = 0;  ///< For each slot that is read in pages.
};

struct TileLimits {
    std::int64_t max_edge = 0;  ///< 0 for none.
    std::uint64_t memory = std::numeric_limits<std::uint64_t>::max();
    std::size_t host_threads = 1;
    std::size_t peers = 1;  ///< Devices of a like speed, which share the last phase.
    bool streams = false;   ///< Whether callbacks supply or take the pixels.
};

/// Whether the images that a plan makes whole fit into `memory`, with some left for tiles.
bool wholes_fit(const Plan& plan, const hal::Description& device, std::uint64_t memory);

/// Raises `limit_exceeded` if no tiling fits.
std::vector<Phase> make_phases(const Plan& plan, const hal::Description& device,
                               const TileLimits& limits);

/// For each slot, the pixels that one tile of a phase needs. Empty where it needs none.
std::vector<Rect> needed_areas(const Plan& plan, const Phase& phase, const Rect& tile);

/// For each slot, the last pass of the phase that reads it.
std::vector<std::size_t> last_readers(const Plan& plan, const Phase& phase);

}  // namespace polyglaze::image
