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

    /// Whether the list works in strips, whose transfers overlap each other and the kernels. It may
    /// then be used only with pinned memory. Each phase counts as one tile, and its images share no
    /// buffers, so that no row is uploaded or computed twice.
    bool overlaps_transfers = false;
    std::int64_t max_strip_edge = 0;  ///< Across a strip. 0 for no limit.

    /// For such a list, and each image that is uploaded: a buffer and the largest area that it
    /// holds.
    std::vector<TileBuffer> sources;

    /// All the buffers whose contents a run does not need from the one before.
    std::vector<runtime::BufferPtr> scratch;

    /// If so, the list may be used only while it can work on the host's memory in place. Copying
    /// images of several tiles is left to the tile loop, whose threads do that beside the kernels.
    bool needs_host_memory_in_place = false;
};

/// Whether the image is an intermediate that only ever holds one tile's part.
inline bool is_tile_intermediate(const StoredImage& image) {
    return !image.is_source && !image.ends_phase();
}

/// Whether the image is a source or a result in device memory, which each run is given.
inline bool is_callers_on_device(const StoredImage& image) {
    return image.is_whole && (image.is_source || image.is_result);
}

/// Whether the node is a source whose pixels never change.
inline bool is_constant(const Graph::Node& node) {
    const auto* host = std::get_if<HostSource>(&node.operation);
    return host != nullptr && host->owner;
}

/// Returns nothing if the plan needs the tile loop: for callbacks, pages, spills or samples that
/// the host converts, or because the buffers would exceed its budget or the tiles be too many.
/// `is_stoppable` says that the caller may want to stop a run. The buffers have no memory yet.
std::optional<ReplayBuffers> make_replay_buffers(const CompiledPlan& compiled, const Graph& graph,
                                                 const hal::Description& device, bool is_stoppable);

}  // namespace polyglaze::image
