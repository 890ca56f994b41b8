#include "image/plan/tiling/preferred_tile.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "image/plan/heuristics.hpp"
#include "image/plan/tiling/tile_areas.hpp"

namespace polyglaze::image {
namespace {

/// How the largest of a tile's buffers grow with the tile.
struct Growth {
    Reach halo;          ///< What a tile repeats of its neighbors' work, in the tile's own pixels.
    Size stretch{1, 1};  ///< The pixels that a buffer gains with each column or row of the tile.
    bool is_rotated = false;  ///< Whether a buffer gains rows with the tile's columns.
};

/// Compares what one pixel, one row and one column of the phase's first output need.
Growth growth_of(const Plan& plan, const Graph& graph, const Phase& phase,
                 std::vector<Rect>& areas) {
    const auto [width, height] = plan.size_of(graph, phase.outputs.front());
    const std::vector<Size> of_pixel = unclamped_sizes(plan, graph, phase, {1, 1}, areas);
    const std::vector<Size> of_row = unclamped_sizes(plan, graph, phase, {width, 1}, areas);
    const std::vector<Size> of_column = unclamped_sizes(plan, graph, phase, {1, height}, areas);
    Growth growth;
    for (std::size_t index = 0; index < of_pixel.size(); ++index) {
        const Size& least = of_pixel[index];
        const auto gain = [&](const Size& needed, std::int64_t length) {
            const std::int64_t added =
                std::max(needed.width - least.width, needed.height - least.height);
            return (added + length / 2) / length;
        };
        const Size stretch =
            largest({gain(of_row[index], width), gain(of_column[index], height)}, {1, 1});
        growth.stretch = largest(growth.stretch, stretch);
        growth.halo = widest(growth.halo,
                             {least.width / 2 / stretch.width, least.height / 2 / stretch.height});
        growth.is_rotated |=
            of_row[index].height - least.height > heuristics::rows_of_rotated_input;
    }
    return growth;
}

class TilePreference {
public:
    TilePreference(const Size& extent, const Growth& growth, std::int64_t block_rows)
        : extent_(extent), growth_(growth), block_rows_(block_rows) {}

    PreferredTile result() const { return {tile_, reason_, growth_.stretch}; }

    /// One pass in place has nothing to copy and no intermediate image, so tiles serve only to
    /// notice a stop request.
    void choose_for_lone_pass(std::int64_t threads) {
        const std::int64_t pixels = std::min(heuristics::lone_pass_pixels_per_thread * threads,
                                             heuristics::resident_tile_pixels);
        const std::int64_t tiles = divide_up(extent_.pixels() * growth_.stretch.pixels(), pixels);
        choose_strips(divide_up(extent_.height, tiles) * extent_.width, 1,
                      "a render can be stopped between strips");
    }

    void choose_for_speed(bool copies, bool is_cpu, std::size_t peers, bool has_callbacks) {
        const bool wants_small_tiles = copies || is_cpu;
        const std::int64_t pixels =
            (wants_small_tiles ? heuristics::strip_pixels : heuristics::resident_tile_pixels) /
            growth_.stretch.pixels();
        if (growth_.is_rotated) {
            choose_squares(pixels);
            return;
        }
        choose_strips(
            pixels, peers,
            copies ? "strips let copies overlap kernels" : "strips keep intermediate images small");
        if (wants_small_tiles) {
            cut_into_columns(has_callbacks ? heuristics::max_streamed_strip_pixels
                                           : heuristics::max_strip_pixels);
        }
    }

private:
    void set_tile(const Size& tile, std::string_view reason) {
        tile_ = tile;
        reason_ = reason;
    }

    /// Chooses strips of the full width, since they are contiguous in most images.
    void choose_strips(std::int64_t pixels, std::size_t peers, std::string_view reason) {
        std::int64_t wanted = std::max(
            pixels / extent_.width, divide_up(heuristics::min_strip_rows, growth_.stretch.height));
        if (peers > 1) {
            const auto tiles = static_cast<std::int64_t>(peers) * heuristics::tiles_per_device;
            wanted = std::min(wanted, divide_up(extent_.height, tiles));
        }
        wanted = std::max(wanted, heuristics::min_tile_edge_per_halo * growth_.halo.y);
        const std::int64_t rows = divide_up(wanted, block_rows_) * block_rows_;
        if (rows < extent_.height) {
            set_tile({extent_.width, rows}, reason);
        }
    }

    void cut_into_columns(std::int64_t max_pixels) {
        const std::int64_t columns =
            divide_up(tile_.pixels() * growth_.stretch.pixels(), max_pixels);
        const std::int64_t width = std::max(divide_up(extent_.width, columns),
                                            heuristics::min_tile_edge_per_halo * growth_.halo.x);
        if (width < extent_.width) {
            set_tile({width, tile_.height}, "strips of the full width would be too large");
        }
    }

    void choose_squares(std::int64_t pixels) {
        const std::int64_t halo = std::max(growth_.halo.x, growth_.halo.y);
        const auto wanted = std::max(static_cast<std::int64_t>(std::sqrt(pixels)),
                                     heuristics::min_tile_edge_per_halo * halo);
        const auto edge =
            static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
        if (!Size{edge, edge}.contains(extent_)) {
            set_tile(smallest({edge, edge}, extent_),
                     "squares waste least of an input that is turned");
        }
    }

    Size extent_;
    Growth growth_;
    std::int64_t block_rows_;
    Size tile_ = extent_;
    std::string_view reason_ = "the image is small enough";
};

}  // namespace

PreferredTile preferred_tile(const Plan& plan, const Graph& graph, const Phase& phase,
                             const hal::Description& device, const TileLimits& limits,
                             const TileModel& model, std::vector<Rect>& areas) {
    TilePreference preference(model.extent(), growth_of(plan, graph, phase, areas),
                              plan.passes[phase.steps.back().pass].block.size.height);
    if (limits.allows_tall_tiles && phase.steps.size() == 1 && phase.paged.empty()) {
        preference.choose_for_lone_pass(static_cast<std::int64_t>(device.limits.compute_units));
    } else {
        const bool is_last = plan.images[phase.outputs.front()].is_result;
        preference.choose_for_speed(model.copies_pixels(), device.kind == DeviceKind::cpu,
                                    is_last ? limits.peers : 1, limits.streams);
    }
    return preference.result();
}

}  // namespace polyglaze::image
