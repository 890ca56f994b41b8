#include "image/plan/cost/work.hpp"

#include <algorithm>
#include <functional>

#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

double pixels_in(const Rect& area) {
    return static_cast<double>(area.size().pixels());
}

double work_of_sliding(WindowOperation operation, const Reach& reach, const Rect& area) {
    const double samples = pixels_in(area.grown(reach));
    if (operation != WindowOperation::rank) {
        return samples * heuristics::work_of_sliding_sample;
    }
    const auto side = static_cast<double>(1 + reach.x + reach.y);
    return (samples + side * pixels_in(area)) * heuristics::work_of_ranked_sample;
}

/// The work of the node that an edge leads to.
double work_of_consumer(const Graph& graph, const Pass& pass, EdgeId id, const Rect& area) {
    const Graph::Edge& edge = graph.edges[id];
    if (pass.window && std::ranges::count(pass.window->edges, id) > 0) {
        return work_of_sliding(pass.window->operation, edge.footprint.reach, area);
    }
    const auto* call = std::get_if<StageCall>(&graph.nodes[edge.to].operation);
    return pixels_in(area) * (call != nullptr ? call->stage->work.operations_with(call->uniforms)
                                              : heuristics::work_of_conversion);
}

double work_of_moving(const StoredImage& image, const Size& size) {
    double per_byte = heuristics::work_of_byte;
    if (image.is_spilled) {
        per_byte = heuristics::work_of_spilled_byte;
    } else if (image.is_whole && !image.is_source && !image.is_result) {
        per_byte = heuristics::work_of_whole_byte;
    }
    return per_byte * static_cast<double>(image.packing.bytes(size));
}

}  // namespace

double work_of_pass(const Plan& plan, const Graph& graph, const Pass& pass, const Rect& area) {
    double work = work_of_moving(plan.images[pass.output], area.size());
    const auto across = [&](EdgeId id, const Rect& wanted) {
        const Graph::Edge& edge = graph.edges[id];
        const Graph::Node& consumer = graph.nodes[edge.to];
        const Rect computed = wanted.clamped_to(consumer.size);
        if (id == consumer.inputs.first) {
            work += work_of_consumer(graph, pass, id, computed);
        }
        return edge.footprint.is_bounded() ? edge.footprint.of(computed) : computed;
    };
    const auto read = propagate_to_inputs(pass, graph, area, across, std::mem_fn(&Rect::joined));
    for (std::size_t index = 0; index < read.size(); ++index) {
        const ImageId image = pass.inputs[index].image;
        const Rect needed = read[index].value_or(area).clamped_to(plan.size_of(graph, image));
        work += work_of_moving(plan.images[image], needed.size());
    }
    return work;
}

Granularity granularity_of(const Graph& graph, const Pass& pass, const hal::Description& device) {
    const auto units =
        static_cast<std::int64_t>(std::max<std::uint64_t>(device.limits.compute_units, 1));
    if (device.kind != DeviceKind::cpu) {
        const std::int64_t least = device.limits.unified_memory
                                       ? heuristics::integrated_gpu_min_pixels
                                       : heuristics::card_min_pixels;
        return {largest(pass.block.size, heuristics::min_launch_block),
                std::max(units * heuristics::gpu_pixels_per_unit, least)};
    }
    Size block = heuristics::min_launch_block;
    if (pass.window && pass.window->operation == WindowOperation::rank && pass.block.runs_as_loop) {
        const Reach reach = pass.window->reach(graph);
        block = smallest({rank_block_edge(reach.x), rank_block_edge(reach.y)},
                         {heuristics::max_sorted_edge, heuristics::max_sorted_edge});
    }
    return {block, units * block.pixels()};
}

}  // namespace polyglaze::image
