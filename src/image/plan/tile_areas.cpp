#include "image/plan/tile_areas.hpp"

#include <algorithm>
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

/// What a pass reads of one input while it computes `area`.
Rect read_by(const Graph& graph, const Pass& pass, const Pass::Input& input, const Rect& area) {
    const auto is_projective = [&](EdgeId edge) {
        return graph.edges[edge].footprint.map.is_projective();
    };
    // Outside its result, a perspective may have its horizon.
    const bool must_stay_inside = std::ranges::any_of(input.via, is_projective);
    const Size& size = graph.nodes[pass.result].size;
    return input.needed_for(graph, must_stay_inside ? area.moved_into(size) : area);
}

/// `adjust(area, image, is_scaled)` has the last word on each area. `is_scaled` says whether the
/// area comes from a map or a proportion, whose rounding depends on where the tile lies.
template <class Adjust>
void infer_areas(const Plan& plan, const Graph& graph, const Phase& phase, const Rect& tile,
                 std::vector<Rect>& areas, const Adjust& adjust) {
    clear_areas(plan, phase, areas);
    const Size& first_size = plan.size_of(graph, phase.outputs.front());
    for (const ImageId output : phase.outputs) {
        const Size& size = plan.size_of(graph, output);
        areas[output] = size == first_size
                            ? tile
                            : adjust(proportional_part(tile, first_size, size), output, true);
    }
    for (const Phase::Step& step : std::views::reverse(phase.steps)) {
        const Pass& pass = plan.passes[step.pass];
        for (const Pass::Input& input : pass.inputs) {
            if (!input.is_read_anywhere && !areas[pass.output].is_empty()) {
                const Rect read = read_by(graph, pass, input, areas[pass.output]);
                areas[input.image] =
                    areas[input.image].joined(adjust(read, input.image, input.has_mapped_path));
            }
        }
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
    const auto clamp = [&](const Rect& area, ImageId image, bool /*is_scaled*/) {
        return area.is_empty() ? Rect{} : area.clamped_to(plan.size_of(graph, image));
    };
    infer_areas(plan, graph, phase, tile, areas, clamp);
}

std::vector<Size> unclamped_sizes(const Plan& plan, const Graph& graph, const Phase& phase,
                                  const Size& tile, std::vector<Rect>& areas) {
    // Under a map an area is largest in a corner of the image, but for rounding: between the
    // corners, fractions can fall so that it is one pixel larger.
    const auto allow_for_rounding = [](const Rect& area, ImageId /*image*/, bool is_scaled) {
        const std::int64_t more = is_scaled ? 1 : 0;
        return Rect{area.left, area.top, area.right + more, area.bottom + more};
    };
    const Size& size = plan.size_of(graph, phase.outputs.front());
    const int corners = depends_on_position(plan, phase) ? 4 : 1;
    std::vector<Size> sizes(phase.tiled.size());
    for (int corner = 0; corner < corners; ++corner) {
        const std::int64_t left = corner % 2 == 0 ? 0 : size.width - tile.width;
        const std::int64_t top = corner / 2 == 0 ? 0 : size.height - tile.height;
        infer_areas(plan, graph, phase, {left, top, left + tile.width, top + tile.height}, areas,
                    allow_for_rounding);
        for (std::size_t index = 0; index < sizes.size(); ++index) {
            sizes[index] = largest(sizes[index], areas[phase.tiled[index]].size());
        }
    }
    return sizes;
}

}  // namespace polyglaze::image
