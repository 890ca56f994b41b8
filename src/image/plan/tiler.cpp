#include "image/plan/tiler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "image/pixels/page_grid.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/memory_budget.hpp"
#include "image/plan/tile_areas.hpp"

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

/// Sizes the tiles of one phase: first for speed, then down to the limits.
class Tiler {
public:
    /// `areas` is scratch space.
    Tiler(const Plan& plan, const Graph& graph, const Phase& phase, const hal::Description& device,
          std::vector<Rect>& areas)
        : plan_(plan),
          graph_(graph),
          phase_(phase),
          device_(device),
          areas_(areas),
          growth_(growth_of(plan, graph, phase, areas)) {}

    Tiling fit(const TileLimits& limits, std::uint64_t budget) {
        const bool is_last = plan_.images[phase_.outputs.front()].is_result;
        tiling_.size = plan_.size_of(graph_, phase_.outputs.front());
        tiling_.extent = is_last ? limits.wanted.value_or(tiling_.size) : tiling_.size;
        budget -= reserve_page_caches(budget);
        if (limits.allows_tall_tiles && phase_.steps.size() == 1 && phase_.paged.empty()) {
            choose_for_lone_pass();
        } else {
            choose_for_speed(is_last ? limits.peers : 1, limits.streams);
        }
        if (limits.max_edge > 0 &&
            std::max(tiling_.tile.width, tiling_.tile.height) > limits.max_edge) {
            set_tile(smallest(tiling_.extent, {limits.max_edge, limits.max_edge}),
                     "the largest edge that was asked for");
        }
        shrink_into(budget);
        tiling_.tiles_in_flight = max_tiles_in_flight(budget, limits.host_threads);
        if (device_.is_host && limits.streams) {
            tiling_.tiles_in_flight = std::min<std::uint64_t>(
                tiling_.tiles_in_flight, heuristics::streamed_tiles_in_flight_on_host);
        }
        return std::move(tiling_);
    }

private:
    /// Returns how much of the budget the page caches take.
    std::uint64_t reserve_page_caches(std::uint64_t budget) {
        if (phase_.paged.empty()) {
            return 0;
        }
        tiling_.page_memory = std::bit_floor(
            std::min({budget / 2 / phase_.paged.size(), heuristics::max_page_cache_bytes,
                      device_.limits.max_allocation}));
        std::uint64_t bytes = 0;
        for (const ImageId image : phase_.paged) {
            const PageGrid grid(plan_.size_of(graph_, image));
            const std::uint64_t one_page = plan_.images[image].packing.bytes(PageGrid::page);
            bytes += std::max(tiling_.page_memory, one_page) +
                     runtime::MemoryPool::size_class(grid.table_bytes());
            if (tiling_.page_memory < one_page || bytes >= budget) {
                base::fail(
                    ErrorCode::limit_exceeded,
                    "the memory limit leaves {}, too little to read an image of {}x{} anywhere",
                    base::describe_bytes(budget), grid.size().width, grid.size().height);
            }
        }
        return bytes;
    }

    void set_tile(const Size& tile, std::string_view reason) {
        tiling_.tile = tile;
        tiling_.reason = reason;
        const std::vector<Size> sizes = unclamped_sizes(plan_, graph_, phase_, tile, areas_);
        tiling_.capacities.resize(sizes.size());
        for (std::size_t index = 0; index < sizes.size(); ++index) {
            const ImageId image = phase_.tiled[index];
            tiling_.capacities[index] = {image,
                                         smallest(sizes[index], plan_.size_of(graph_, image))};
        }
    }

    /// Whether pixels, and not only a histogram's counts, go between the host and the device.
    bool copies_pixels() const {
        return std::ranges::any_of(phase_.tiled, [&](ImageId id) {
            return plan_.images[id].crosses_to_host() && !plan_.images[id].packing.is_histogram();
        });
    }

    /// One pass in place has nothing to copy and no intermediate image, so tiles serve only to
    /// notice a stop request.
    void choose_for_lone_pass() {
        set_tile(tiling_.extent, "the image is small enough");
        const auto threads = static_cast<std::int64_t>(device_.limits.compute_units);
        const std::int64_t pixels = std::min(heuristics::lone_pass_pixels_per_thread * threads,
                                             heuristics::resident_tile_pixels);
        const std::int64_t tiles =
            divide_up(tiling_.extent.pixels() * growth_.stretch.pixels(), pixels);
        choose_strips(divide_up(tiling_.extent.height, tiles) * tiling_.extent.width, 1,
                      "a render can be stopped between strips");
    }

    void choose_for_speed(std::size_t peers, bool has_callbacks) {
        set_tile(tiling_.extent, "the image is small enough");
        const bool copies = copies_pixels();
        const bool wants_small_tiles = copies || device_.kind == DeviceKind::cpu;
        const std::int64_t density = growth_.stretch.pixels();
        const std::int64_t pixels =
            (wants_small_tiles ? heuristics::strip_pixels : heuristics::resident_tile_pixels) /
            density;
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

    /// Chooses strips of the full width, since they are contiguous in most images.
    void choose_strips(std::int64_t pixels, std::size_t peers, std::string_view reason) {
        const Size& extent = tiling_.extent;
        std::int64_t wanted = std::max(
            pixels / extent.width, divide_up(heuristics::min_strip_rows, growth_.stretch.height));
        if (peers > 1) {
            const auto tiles = static_cast<std::int64_t>(peers) * heuristics::tiles_per_device;
            wanted = std::min(wanted, divide_up(extent.height, tiles));
        }
        wanted = std::max(wanted, heuristics::min_tile_edge_per_halo * growth_.halo.y);
        const std::int64_t block_rows = plan_.passes[phase_.steps.back().pass].block.size.height;
        const std::int64_t rows = divide_up(wanted, block_rows) * block_rows;
        if (rows < extent.height) {
            set_tile({extent.width, rows}, reason);
        }
    }

    void cut_into_columns(std::int64_t max_pixels) {
        const std::int64_t columns =
            divide_up(tiling_.tile.pixels() * growth_.stretch.pixels(), max_pixels);
        const std::int64_t width = std::max(divide_up(tiling_.extent.width, columns),
                                            heuristics::min_tile_edge_per_halo * growth_.halo.x);
        if (width < tiling_.extent.width) {
            set_tile({width, tiling_.tile.height}, "strips of the full width would be too large");
        }
    }

    void choose_squares(std::int64_t pixels) {
        const std::int64_t halo = std::max(growth_.halo.x, growth_.halo.y);
        const auto wanted = std::max(static_cast<std::int64_t>(std::sqrt(pixels)),
                                     heuristics::min_tile_edge_per_halo * halo);
        const auto edge =
            static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(wanted)));
        if (!Size{edge, edge}.contains(tiling_.extent)) {
            set_tile(smallest({edge, edge}, tiling_.extent),
                     "squares waste least of an input that is turned");
        }
    }

    void shrink_into(std::uint64_t budget) {
        while (!tile_fits(budget / heuristics::overlapping_tiles)) {
            const bool one_tile_will_do = tiling_.tile == tiling_.extent && tile_fits(budget);
            if (one_tile_will_do || !halve_tile()) {
                break;
            }
        }
        if (!tile_fits(budget)) {
            base::fail(ErrorCode::limit_exceeded,
                       "even a tile of {}x{} needs {} with the filters' reach; the memory limit "
                       "leaves {}, and {}",
                       tiling_.tile.width, tiling_.tile.height,
                       base::describe_bytes(bytes_per_tile()), base::describe_bytes(budget),
                       describe_largest_buffer(device_));
        }
    }

    /// Halves the edge along which the tile buffers are longer. Returns false if the tile is as
    /// small as it may get.
    bool halve_tile() {
        const auto length = [](std::int64_t edge, std::int64_t stretch) {
            return edge > 1 ? edge * stretch : 0;
        };
        Size tile = tiling_.tile;
        const std::int64_t across = length(tile.width, growth_.stretch.width);
        const std::int64_t down = length(tile.height, growth_.stretch.height);
        if (std::max(across, down) <= heuristics::min_tile_edge) {
            return false;
        }
        std::int64_t& edge = across > down ? tile.width : tile.height;
        edge = divide_up(edge, 2);
        set_tile(tile, "the limits on the device's memory");
        return true;
    }

    std::uint64_t max_tiles_in_flight(std::uint64_t budget, std::uint64_t host_threads) const {
        const std::uint64_t on_device = budget / std::max<std::uint64_t>(bytes_per_tile(), 1);
        const std::uint64_t in_staging =
            heuristics::staging_bytes / std::max<std::uint64_t>(host_bytes(), 1);
        return std::min({on_device, std::max<std::uint64_t>(in_staging, 2),
                         heuristics::tiles_in_flight_per_thread * host_threads});
    }

    bool tile_fits(std::uint64_t budget) const {
        const auto buffer_fits = [&](const Tiling::Capacity& capacity) {
            return fits_one_buffer(plan_.images[capacity.image], capacity.size, device_);
        };
        const auto launch_fits = [&](const Phase::Step& step) {
            return grid_fits(plan_.passes[step.pass]);
        };
        return std::ranges::all_of(tiling_.capacities, buffer_fits) &&
               std::ranges::all_of(phase_.steps, launch_fits) && bytes_per_tile() <= budget;
    }

    bool grid_fits(const Pass& pass) const {
        Size area = tiling_.capacity_of(pass.output);
        if (plan_.images[pass.output].is_whole) {
            const bool is_first = pass.output == phase_.outputs.front();
            area = is_first ? tiling_.tile : plan_.size_of(graph_, pass.output);
        }
        // An area may start in the middle of a block.
        const std::uint64_t groups = 1 + std::max(divide_up(area.width, pass.block.size.width),
                                                  divide_up(area.height, pass.block.size.height));
        return groups <= std::min(device_.max_groups[0], device_.max_groups[1]);
    }

    /// The bytes of the tile buffers that cross to the host.
    std::uint64_t host_bytes() const {
        std::uint64_t bytes = 0;
        for (const auto& [id, size] : tiling_.capacities) {
            bytes += plan_.images[id].crosses_to_host() ? block_bytes(plan_.images[id], size) : 0;
        }
        return bytes;
    }

    /// The bytes of an image's tile buffer if it has one that stays on the device, or else 0.
    std::uint64_t intermediate_bytes(ImageId id) const {
        const StoredImage& image = plan_.images[id];
        const bool is_intermediate = !image.is_whole && !image.crosses_to_host();
        return is_intermediate ? block_bytes(image, tiling_.capacity_of(id)) : 0;
    }

    /// The most memory that one tile holds. A buffer that crosses to the host lives as long as the
    /// tile, and any other until its last reader.
    std::uint64_t bytes_per_tile() const {
        std::uint64_t live = host_bytes();
        std::uint64_t peak = live;
        for (const Phase::Step& step : phase_.steps) {
            live += intermediate_bytes(plan_.passes[step.pass].output);
            peak = std::max(peak, live);
            for (const ImageId image : step.releases) {
                live -= intermediate_bytes(image);
            }
        }
        return peak;
    }

    const Plan& plan_;
    const Graph& graph_;
    const Phase& phase_;
    const hal::Description& device_;
    std::vector<Rect>& areas_;
    Growth growth_;
    Tiling tiling_;
};

}  // namespace

Size Tiling::capacity_of(ImageId image) const {
    const auto found = std::ranges::lower_bound(capacities, image, {}, &Capacity::image);
    return found != capacities.end() && found->image == image ? found->size : Size{};
}

std::vector<Tiling> make_tilings(const Plan& plan, const Graph& graph,
                                 const hal::Description& device, const TileLimits& limits) {
    const std::uint64_t budget = memory_for_tiles(plan, graph, device, limits.memory);
    std::vector<Rect> areas;
    std::vector<Tiling> tilings;
    tilings.reserve(plan.phases.size());
    for (const Phase& phase : plan.phases) {
        tilings.push_back(Tiler(plan, graph, phase, device, areas).fit(limits, budget));
    }
    return tilings;
}

}  // namespace polyglaze::image
