#pragma once

#include <vector>

#include "image/plan/tiling/tiler.hpp"

// What tiles of a given size would cost one phase, in memory and in work.

namespace polyglaze::image {

/// The memory that one tile needs.
struct TileNeeds {
    std::vector<Tiling::Capacity> capacities;
    bool fits_device = true;          ///< Whether the device allows each buffer and each grid.
    std::uint64_t device_bytes = 0;   ///< The most that it holds at once.
    std::uint64_t staging_bytes = 0;  ///< The part of that which crosses to the host.

    /// A stream is held in rows of its full width, once for all the tiles that lie side by side.
    std::uint64_t row_bytes = 0;
};

class TileModel {
public:
    /// `areas` is scratch space.
    TileModel(const Plan& plan, const Graph& graph, const Phase& phase,
              const hal::Description& device, const TileLimits& limits, std::vector<Rect>& areas);

    /// The part of the phase's first output that is computed.
    const Size& extent() const { return extent_; }

    std::int64_t tile_count(const Size& tile) const;
    TileNeeds needs_of(const Size& tile) const;

    /// The work of all the tiles together, as cost/work.hpp counts it.
    double work_of(const Size& tile) const;

    /// What it costs besides to start on each of their launches and rows.
    double overhead_of(const Size& tile) const;

    /// Whether pixels, and not only a histogram's counts, go between the host and the device.
    bool copies_pixels() const;

private:
    bool grid_fits(const Pass& pass, const Size& tile, const TileNeeds& needs) const;
    std::uint64_t peak_of_intermediates(const TileNeeds& needs) const;

    const Plan& plan_;
    const Graph& graph_;
    const Phase& phase_;
    const hal::Description& device_;
    bool streams_result_;
    std::vector<Rect>& areas_;
    Size extent_;
};

/// Whether a render that streams takes so much memory that it should look for ways to take less.
bool holds_much_of_stream(std::uint64_t bytes, const TileLimits& limits);

/// Ranks the ways to do a render: lower is better. `redundancy` is how many times the necessary
/// work it does. Some more work is worth it to save much memory, above all in a render that
/// streams.
double cost_of(double redundancy, std::uint64_t bytes, const TileLimits& limits);

}  // namespace polyglaze::image
