#include "image/plan/tiling/tile_model.hpp"

#include <algorithm>
#include <cmath>

#include "image/plan/cost/work.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/tiling/memory_budget.hpp"
#include "image/plan/tiling/tile_areas.hpp"

namespace polyglaze::image {
namespace {

Size capacity_among(const std::vector<Tiling::Capacity>& capacities, ImageId image) {
    const auto found = std::ranges::lower_bound(capacities, image, {}, &Tiling::Capacity::image);
    return found != capacities.end() && found->image == image ? found->size : Size{};
}

std::uint64_t comfortable_bytes(const TileLimits& limits) {
    if (!limits.streams) {
        return heuristics::comfortable_bytes;
    }
    return std::clamp(limits.memory, heuristics::least_comfortable_streamed_bytes,
                      heuristics::comfortable_streamed_bytes);
}

}  // namespace

Size Tiling::capacity_of(ImageId image) const {
    return capacity_among(capacities, image);
}

TileModel::TileModel(const Plan& plan, const Graph& graph, const Phase& phase,
                     const hal::Description& device, const TileLimits& limits,
                     std::vector<Rect>& areas)
    : plan_(plan),
      graph_(graph),
      phase_(phase),
      device_(device),
      streams_result_(limits.streams_result),
      areas_(areas),
      extent_(plan.size_of(graph, phase.outputs.front())) {
    if (plan.images[phase.outputs.front()].is_result) {
        extent_ = limits.wanted.value_or(extent_);
    }
}

std::int64_t TileModel::tile_count(const Size& tile) const {
    return divide_up(extent_.width, tile.width) * divide_up(extent_.height, tile.height);
}

bool TileModel::copies_pixels() const {
    return std::ranges::any_of(phase_.tiled, [&](ImageId id) {
        return plan_.images[id].crosses_to_host() && !plan_.images[id].packing.is_histogram();
    });
}

TileNeeds TileModel::needs_of(const Size& tile) const {
    const std::vector<Size> sizes = unclamped_sizes(plan_, graph_, phase_, tile, areas_);
    TileNeeds needs;
    needs.capacities.reserve(sizes.size());
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        const ImageId id = phase_.tiled[index];
        const StoredImage& image = plan_.images[id];
        const Graph::Node& node = graph_.nodes[image.node];
        const Size size = smallest(sizes[index], node.size);
        needs.capacities.push_back({id, size});
        needs.fits_device &= fits_one_buffer(image, size, device_);
        needs.staging_bytes += image.crosses_to_host() ? block_bytes(image, size) : 0;
        if ((image.is_source && node.is_stream()) || (image.is_result && streams_result_)) {
            needs.row_bytes += image.packing.bytes({node.size.width, size.height});
        }
    }
    needs.device_bytes = needs.staging_bytes + peak_of_intermediates(needs);
    for (const Phase::Step& step : phase_.steps) {
        needs.fits_device &= grid_fits(plan_.passes[step.pass], tile, needs);
    }
    return needs;
}

bool TileModel::grid_fits(const Pass& pass, const Size& tile, const TileNeeds& needs) const {
    Size area = capacity_among(needs.capacities, pass.output);
    if (plan_.images[pass.output].is_whole) {
        const bool is_first = pass.output == phase_.outputs.front();
        area = is_first ? tile : plan_.size_of(graph_, pass.output);
    }
    // An area may start in the middle of a block.
    const std::int64_t width =
        pass.layout.empty() ? pass.block.size.width : written_width(pass.layout, pass.block);
    const std::uint64_t groups =
        1 + std::max(divide_up(area.width, width), divide_up(area.height, pass.block.size.height));
    return groups <= std::min(device_.max_groups[0], device_.max_groups[1]);
}

/// A tile buffer that stays on the device lives until its last reader.
std::uint64_t TileModel::peak_of_intermediates(const TileNeeds& needs) const {
    const auto bytes_of = [&](ImageId id) {
        const StoredImage& image = plan_.images[id];
        const bool is_intermediate = !image.is_whole && !image.crosses_to_host();
        return is_intermediate ? block_bytes(image, capacity_among(needs.capacities, id)) : 0;
    };
    std::uint64_t live = 0;
    std::uint64_t peak = 0;
    for (const Phase::Step& step : phase_.steps) {
        live += bytes_of(plan_.passes[step.pass].output);
        peak = std::max(peak, live);
        for (const ImageId image : step.releases) {
            live -= bytes_of(image);
        }
    }
    return peak;
}

/// The tile in the middle stands for all. Those at the far edges count by their pixels.
double TileModel::work_of(const Size& tile) const {
    const std::int64_t left = (divide_up(extent_.width, tile.width) - 1) / 2 * tile.width;
    const std::int64_t top = (divide_up(extent_.height, tile.height) - 1) / 2 * tile.height;
    needed_areas(plan_, graph_, phase_, {left, top, left + tile.width, top + tile.height}, areas_);
    double work = 0;
    for (const Phase::Step& step : phase_.steps) {
        const Pass& pass = plan_.passes[step.pass];
        if (!areas_[pass.output].is_empty()) {
            work += work_of_pass(plan_, graph_, pass, areas_[pass.output]);
        }
    }
    return work * static_cast<double>(extent_.pixels()) / static_cast<double>(tile.pixels());
}

double TileModel::overhead_of(const Size& tile) const {
    const double of_pass =
        heuristics::work_of_launch + heuristics::work_of_row * static_cast<double>(tile.height);
    return of_pass * static_cast<double>(tile_count(tile) * std::ssize(phase_.steps));
}

bool holds_much_of_stream(std::uint64_t bytes, const TileLimits& limits) {
    return limits.streams && bytes > comfortable_bytes(limits);
}

/// Far beyond the comfortable amount, four times the memory must halve the work. Work beyond the
/// usual redundancy counts three times over.
double cost_of(double redundancy, std::uint64_t bytes, const TileLimits& limits) {
    const double excess = std::max(redundancy / heuristics::max_redundancy, 1.0);
    const double memory =
        static_cast<double>(bytes) / static_cast<double>(comfortable_bytes(limits));
    return redundancy * excess * excess * std::sqrt(1 + memory);
}

}  // namespace polyglaze::image
