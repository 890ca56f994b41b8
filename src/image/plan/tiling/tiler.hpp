#pragma once

#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "image/plan/plan.hpp"

// Chooses the size of a plan's tiles. Unlike the plan, that depends on the graph's exact sizes,
// reaches and maps, so it is not cached with the plan.

namespace polyglaze::image {

struct TileLimits {
    static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

    std::int64_t max_edge = 0;  ///< 0 for none.
    std::uint64_t memory = unlimited;

    /// For staging, page caches and the rows of streams, and for the device's memory too if that is
    /// the host's.
    std::uint64_t host_memory = unlimited;

    std::size_t host_threads = 1;
    std::size_t peers = 1;            ///< The devices of similar speed that share the last phase.
    std::optional<Size> wanted = {};  ///< The part of the first result to compute, if not all.
    bool streams = false;             ///< Whether callbacks supply or take the pixels.
    bool streams_result = false;      ///< Whether a callback takes them.

    /// Whether a device that is the host has the render to itself, can work on the memory of
    /// the sources and the result in place, and need not report progress.
    bool allows_tall_tiles = false;
};

/// How one phase is cut into tiles.
struct Tiling {
    struct Capacity {
        ImageId image = 0;
        Size size;
    };

    Size size;    ///< Of the phase's first output.
    Size extent;  ///< Of the part of that output that is wanted, wherever it lies.
    Size tile;
    std::size_t tiles_in_flight = 1;
    std::string_view reason;  ///< What decided the tile's size, for people.

    /// For each of `Phase::tiled`, the most that its tile buffer usually holds. Allocating this
    /// much for every tile lets the pool reuse the memory.
    std::vector<Capacity> capacities;

    std::uint64_t page_memory = 0;  ///< For each of `Phase::paged`.

    /// How many times the tiles' work is that of one tile for the whole extent.
    double redundancy = 1;

    /// How many times as long the phase takes because it has fewer tiles in flight than preferred.
    double waiting = 1;

    // The memory that the phase takes, with the plan's whole images.
    std::uint64_t bytes = 0;
    std::uint64_t host_bytes = 0;  ///< As `TileLimits::host_memory` counts it.
    std::uint64_t row_bytes = 0;   ///< The part of that which holds the rows of streams.

    /// 0x0 for an image that is not tiled.
    Size capacity_of(ImageId image) const;
};

/// One tiling for each of the plan's phases. Raises `limit_exceeded` if none fits.
std::vector<Tiling> make_tilings(const Plan& plan, const Graph& graph,
                                 const hal::Description& device, const TileLimits& limits);

}  // namespace polyglaze::image
