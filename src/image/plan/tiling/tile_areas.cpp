#include "image/plan/tiling/tile_areas.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

namespace polyglaze::image {
namespace {

/// The part of an image of size `to` that corresponds to a tile of one of size `from`. Tiles that
/// cover the one image once give parts that cover the other once.
Rect proportional_part(const Rect& tile, const Size& from, const Size& to) {
    return {tile.left * to.width / from.width, tile.top * to.height / from.height,
            tile.right * to.width / from.width, tile.bottom * to.height / from.height};
}

void clear_areas(const Plan& plan, const Phase& phase, std::vector<Rect>& areas) {
    areas.resize(plan.images.size());
    for (const Phase::Step& step : phase.steps) {
        for (const ImageId image : step.releases) {
            areas[image] = {};
        }
    }
}

/// What a pass reads of each input while it computes `area`. It means nothing for an input that is
/// read anywhere. If `clamps`, the area of each fused node ends at that node's edges.
auto areas_read_by(const Graph& graph, const Pass& pass, const Rect& area, bool clamps) {
    const auto across = [&](EdgeId id, const Rect& wanted) {
        const Graph::Edge& edge = graph.edges[id];
        const Size& size = graph.nodes[edge.to].size;
        if (clamps) {
            return edge.footprint.of(wanted.clamped_to(size));
        }
        // Outside its result, a perspective may have its horizon.
        const bool must_stay_inside = edge.footprint.map.is_projective();
        return edge.footprint.of(must_stay_inside ? wanted.moved_into(size) : wanted);
    };
    return propagate_to_inputs(pass, graph, area, across, std::mem_fn(&Rect::joined));
}

/// If `clamps`, the area ends at the edges of its image. Otherwise an area that comes from a map or
/// a proportion gets one more row and column, since its rounding depends on where the tile lies.
Rect adjusted(const Rect& area, const Size& image, bool is_scaled, bool clamps) {
    if (clamps) {
        return area.is_empty() ? Rect{} : area.clamped_to(image);
    }
    const std::int64_t more = is_scaled ? 1 : 0;
    return {area.left, area.top, area.right + more, area.bottom + more};
}

void infer_inputs(const Plan& plan, const Graph& graph, const Pass& pass, std::vector<Rect>& areas,
                  bool clamps) {
    if (areas[pass.output].is_empty()) {
        return;
    }
    const auto read = areas_read_by(graph, pass, areas[pass.output], clamps);
    for (std::size_t index = 0; index < read.size(); ++index) {
        const Pass::Input& input = pass.inputs[index];
        if (!input.is_read_anywhere) {
            const Rect area = adjusted(*read[index], plan.size_of(graph, input.image),
                                       input.has_mapped_path, clamps);
            areas[input.image] = areas[input.image].joined(area);
        }
    }
}

void infer_areas(const Plan& plan, const Graph& graph, const Phase& phase, const Rect& tile,
                 std::vector<Rect>& areas, bool clamps) {
    clear_areas(plan, phase, areas);
    const Size& first_size = plan.size_of(graph, phase.outputs.front());
    for (const ImageId output : phase.outputs) {
        const Size& size = plan.size_of(graph, output);
        areas[output] = size == first_size ? tile
                                           : adjusted(proportional_part(tile, first_size, size),
                                                      size, true, clamps);
    }
    for (const Phase::Step& step : std::views::reverse(phase.steps)) {
        infer_inputs(plan, graph, plan.passes[step.pass], areas, clamps);
    }
}

/// Whether the sizes of a tile's areas depend on where it lies.
bool depends_on_position(const Plan& plan, const Phase& phase) {
    const auto has_map = [&](const Phase::Step& step) {
        return std::ranges::any_of(plan.passes[step.pass].inputs, &Pass::Input::has_mapped_path);
    };
    return std::ranges::any_of(phase.steps, has_map);
}

}  // namespace

void needed_areas(const Plan& plan, const Graph& graph, const Phase& phase, const Rect& tile,
                  std::vector<Rect>& areas) {
    infer_areas(plan, graph, phase, tile, areas, true);
}

void add_areas_read(const Plan& plan, const Graph& graph, const Pass& pass,
                    std::vector<Rect>& areas) {
    infer_inputs(plan, graph, pass, areas, true);
}

std::vector<Size> unclamped_sizes(const Plan& plan, const Graph& graph, const Phase& phase,
                                  const Size& tile, std::vector<Rect>& areas) {
    // Under a map an area is largest in a corner of the image, but for rounding.
    const Size& size = plan.size_of(graph, phase.outputs.front());
    const int corners = depends_on_position(plan, phase) ? 4 : 1;
    std::vector<Size> sizes(phase.tiled.size());
    for (int corner = 0; corner < corners; ++corner) {
        const std::int64_t left = corner % 2 == 0 ? 0 : size.width - tile.width;
        const std::int64_t top = corner / 2 == 0 ? 0 : size.height - tile.height;
        infer_areas(plan, graph, phase, {left, top, left + tile.width, top + tile.height}, areas,
                    false);
        for (std::size_t index = 0; index < sizes.size(); ++index) {
            sizes[index] = largest(sizes[index], areas[phase.tiled[index]].size());
        }
    }
    return sizes;
}

}  // namespace polyglaze::image
