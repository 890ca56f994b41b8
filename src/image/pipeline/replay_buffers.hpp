#pragma once

#include <optional>
#include <vector>

#include "image/render/compiled_plan.hpp"

// Decides whether a compiled plan can run as one fixed list of launches, and makes the buffers that
// such a list keeps from run to run.

namespace polyglaze::image {

struct ReplayBuffers {
    /// One for each stored image. An image on the host has a buffer for all of its pixels, and so
    /// has one that is whole. The entries for sources on a device, for a result that stays there
    /// and for intermediates are set when a run is bound.
    std::vector<TileBuffer> by_image;

    /// For each phase, its tiles.
    std::vector<std::vector<Rect>> tiles;

    /// For each step of each phase: if it writes an intermediate, a buffer and the largest area
    /// that it holds. Intermediates whose lifetimes do not overlap share buffers, so one that
    /// several phases compute may have another buffer in each.
    std::vector<std::vector<TileBuffer>> intermediates;

    /// If so, the list may be used only while it can work on the host's memory in place. Copying
    /// images of several tiles is left to the tile loop, which overlaps the copies with kernels.
    bool needs_host_memory_in_place = false;
};

/// Whether the image is an intermediate that only ever holds one tile's part.
inline bool is_tile_intermediate(const StoredImage& image) {
    return !image.is_source && !image.ends_phase();
}

/// Returns nothing if the plan needs the tile loop: for callbacks, pages, spills or samples that
/// the host converts, or because the buffers would exceed `memory_budget` or the tiles `max_tiles`.
std::optional<ReplayBuffers> make_replay_buffers(const CompiledPlan& compiled, const Graph& graph,
                                                 const hal::Description& device,
                                                 std::uint64_t memory_budget,
                                                 std::size_t max_tiles);

}  // namespace polyglaze::image
