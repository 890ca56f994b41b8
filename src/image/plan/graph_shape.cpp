#include "image/plan/graph_shape.hpp"

#include <algorithm>
#include <cmath>

#include "base/archive.hpp"
#include "image/pixels/color/space.hpp"
#include "image/plan/heuristics.hpp"
#include "image/plan/window_groups.hpp"

namespace polyglaze::image {
namespace {

std::string identity_of(const Encoding& encoding) {
    return base::pack(encoding.curve, encoding.primaries, encoding.alpha,
                      encoding.space ? color::identity_of(encoding.space) : base::Digest{});
}

/// Covers the kinds of the operations, and which of them share a table. Their numbers are
/// arguments, as those of a stage are.
base::Digest code_of(const color::Transform& transform) {
    base::Digest code{};
    for (const color::Operation& step : transform) {
        const auto first_user = std::ranges::find(transform, step.table, &color::Operation::table);
        const std::array words{code[0], code[1], static_cast<std::uint64_t>(step.kind),
                               static_cast<std::uint64_t>(first_user - transform.begin())};
        code = base::digest({reinterpret_cast<const char*>(words.data()), sizeof words});
    }
    return code;
}

bool is_large_stream(const Graph::Node& node, std::uint64_t max_held_bytes) {
    if (!node.is_stream()) {
        return false;
    }
    const PixelFormat& format = node.host_format();
    const PixelFormat on_device{device_type_for(format.type), format.channels};
    return Packing{on_device}.bytes(node.size) > max_held_bytes;
}

NodeShape shape_of(const Graph::Node& node, std::uint64_t max_held_stream_bytes) {
    using Kind = NodeShape::Kind;
    NodeShape shape{.inputs = node.inputs, .opaque = node.opaque};
    if (const auto* host = std::get_if<HostSource>(&node.operation)) {
        shape.kind = Kind::host_source;
        shape.packing = packing_for(host->view);
    } else if (const auto* stream = std::get_if<StreamSource>(&node.operation)) {
        shape.kind = Kind::stream_source;
        shape.packing = {stream->format};
        shape.is_large_stream = is_large_stream(node, max_held_stream_bytes);
    } else if (const auto* on_device = std::get_if<DeviceSource>(&node.operation)) {
        shape.kind = on_device->external ? Kind::external_source : Kind::device_source;
        shape.packing = on_device->packing;
    } else if (const auto* call = std::get_if<StageCall>(&node.operation)) {
        shape.kind = Kind::stage;
        shape.code = call->stage->code.digest;
        shape.name = base::digest(call->name);
        shape.code_size = call->stage->size;
        shape.weights_by_alpha = call->weights_by_alpha;
        shape.uniform_words = call->uniforms.size();
        shape.window = call->window.operation;
        shape.sample_bytes = call->window.levels.sample_bytes();
    } else {
        const color::Transform& transform = std::get<Conversion>(node.operation).transform;
        shape.kind = Kind::conversion;
        shape.code = code_of(transform);
        shape.only_multiplies = std::ranges::all_of(transform, &color::Operation::is_cheap);
    }
    return shape;
}

/// The reaches from `least` to `halo` along one axis.
struct AxisClass {
    std::int64_t least = 0;
    std::int64_t halo = 0;
};

/// What the consumer's source says of an edge. Null if the consumer is not a stage.
const compiler::StageInput* stage_input_of(const Graph& graph, EdgeId id) {
    const Graph::Node& consumer = graph.nodes[graph.edges[id].to];
    const auto* call = std::get_if<StageCall>(&consumer.operation);
    return call != nullptr ? &call->stage->inputs[id - consumer.inputs.first] : nullptr;
}

/// The class of an edge's reach along one axis.
AxisClass class_of(const Graph& graph, EdgeId id, std::int64_t distance) {
    const compiler::StageInput* input = stage_input_of(graph, id);
    if (distance <= heuristics::halo_classes.back() && input != nullptr &&
        input->has_constant_reach) {
        return {distance, distance};
    }
    std::int64_t least = 0;
    for (const std::int64_t halo : heuristics::halo_classes) {
        // A mapped edge gets no line buffer on a GPU, so its reach matters little.
        if (halo != 0 && graph.edges[id].footprint.is_mapped()) {
            break;
        }
        if (distance <= halo) {
            return {least, halo};
        }
        least = halo + 1;
    }
    return {least, distance < Reach::anywhere ? EdgeShape::long_reach : Reach::anywhere};
}

/// How often each of the producer's pixels that an edge touches is read. A map that may rotate is
/// taken not to scale, so that an animated transform keeps its plan at any zoom.
double reads_of_each_pixel(const Graph::Edge& edge) {
    const auto& [reach, map] = edge.footprint;
    if (!edge.footprint.is_mapped()) {
        return edge.reads;
    }
    const std::int64_t window = Rect::of({1, 1}).grown(reach).size().pixels();
    const auto reads = static_cast<double>(std::min<std::int64_t>(edge.reads, window));
    const bool may_rotate =
        map.axis(0) == PixelMap::Axis::mixed || map.axis(1) == PixelMap::Axis::mixed;
    return may_rotate ? reads : reads / map.density();
}

std::uint32_t repeats_class_of(const Graph::Edge& edge) {
    const double reads = reads_of_each_pixel(edge);
    std::uint32_t repeats = compiler::StageInput::many_reads;
    for (const std::uint32_t limit :
         {heuristics::max_repeats_of_stage, heuristics::max_direct_reads,
          heuristics::max_repeats_of_curve, heuristics::gpu_max_repeats_of_curve,
          heuristics::max_repeats_of_product}) {
        repeats = reads <= limit ? std::min(repeats, limit) : repeats;
    }
    return repeats;
}

/// A map is line-buffered only for resampling. One that moves or mirrors pixels reads each once.
bool can_sweep_map(const Graph::Edge& edge) {
    using enum PixelMap::Axis;
    const PixelMap& map = edge.footprint.map;
    const auto is_moderate = [&](int axis) {
        const double scale = std::abs(map.scale(axis));
        return map.axis(axis) != mixed && scale > 0 && scale <= heuristics::max_swept_scale;
    };
    const bool scales = map.axis(0) == scaled || (map.axis(1) == scaled && map.shift(0) == 0);
    return edge.reads > 1 && scales && is_moderate(0) && is_moderate(1) && map.keeps_row_order();
}

bool can_sweep(const Graph& graph, const Graph::Edge& edge) {
    const Reach reach = edge.footprint.tolerated_reach();
    const Size& from = graph.nodes[edge.from].size;
    const Size& to = graph.nodes[edge.to].size;
    const PixelMap& map = edge.footprint.map;
    const auto growth = [&](int axis, std::int64_t difference) {
        return map.axis(axis) == PixelMap::Axis::shifted ? difference / 2 : 0;
    };
    const std::int64_t longest = std::max(
        {reach.x, reach.y, growth(0, to.width - from.width), growth(1, to.height - from.height)});
    return longest <= heuristics::max_swept_reach &&
           (!edge.footprint.is_mapped() || can_sweep_map(edge));
}

/// A CPU ranks bytes times their alpha as bytes, where it finds that they are opaque.
std::int64_t max_short_reach_on_cpu(const Window& window) {
    return window.operation == WindowOperation::rank && window.levels.codes == 256
               ? heuristics::max_reach_to_bisect_bytes
               : heuristics::cpu_max_short_window;
}

EdgeShape shape_of(const Graph& graph, EdgeId id, bool has_large_stream) {
    const Graph::Edge& edge = graph.edges[id];
    const Footprint& footprint = edge.footprint;
    const Size& from = graph.nodes[edge.from].size;
    const Size& to = graph.nodes[edge.to].size;
    const auto [least_reach, halo] = class_of_reach(graph, id);
    const bool is_bufferable =
        !footprint.is_mapped() && std::max(halo.x, halo.y) < EdgeShape::long_reach;
    const Window window = graph.nodes[edge.to].window();
    const bool is_window = window.operation != WindowOperation::none;
    const std::int64_t longest = std::max(footprint.reach.x, footprint.reach.y);
    const compiler::StageInput* input = stage_input_of(graph, id);
    return {.from = edge.from,
            .to = edge.to,
            .halo = halo,
            .least_reach = least_reach,
            .is_mapped = footprint.is_mapped(),
            .is_projective = footprint.map.is_projective(),
            .axes = {footprint.map.axis(0), footprint.map.axis(1)},
            .steps = {footprint.map.steps(0), footprint.map.steps(1)},
            .keeps_width = is_bufferable && to.width == from.width,
            .keeps_height = is_bufferable && to.height == from.height,
            .outgrows_producer = is_bufferable && (to.width - from.width > footprint.reach.x ||
                                                   to.height - from.height > footprint.reach.y),
            .can_be_swept = can_sweep(graph, edge),
            .gathers = graph.gathers(id),
            .reads = edge.reads,
            .is_read_row_by_row = input != nullptr && input->is_read_row_by_row,
            .repeats = repeats_class_of(edge),
            .reorders_rows = has_large_stream && !footprint.map.keeps_row_order(),
            .is_long_for_cpu = is_window && longest > max_short_reach_on_cpu(window),
            .gpu_halo = gpu_window_halo(window.operation, footprint.reach)};
}

}  // namespace

ReachClass class_of_reach(const Graph& graph, EdgeId id) {
    const Reach& reach = graph.edges[id].footprint.reach;
    const AxisClass across = class_of(graph, id, reach.x);
    const AxisClass down = class_of(graph, id, reach.y);
    return {{across.least, down.least}, {across.halo, down.halo}};
}

GraphShape GraphShape::of(const Graph& graph, std::uint64_t max_held_stream_bytes) {
    GraphShape shape{.results = graph.results, .max_held_stream_bytes = max_held_stream_bytes};
    shape.nodes.reserve(graph.nodes.size());
    for (const Graph::Node& node : graph.nodes) {
        shape.nodes.push_back(shape_of(node, max_held_stream_bytes));
    }
    shape.has_large_stream = std::ranges::any_of(shape.nodes, &NodeShape::is_large_stream);
    shape.edges.reserve(graph.edges.size());
    for (EdgeId id = 0; id < graph.edges.size(); ++id) {
        shape.edges.push_back(shape_of(graph, id, shape.has_large_stream));
    }
    return shape;
}

bool GraphShape::matches_edge(const Graph& graph, EdgeId id) const {
    return edges[id] == shape_of(graph, id, has_large_stream);
}

std::string GraphShape::identity() const {
    std::string bytes = base::pack(nodes.size(), results);
    for (const NodeShape& node : nodes) {
        base::pack_into(bytes, node);
        if (node.is_source()) {
            base::pack_into(bytes, image::identity_of(node.packing));
        }
    }
    base::pack_into(bytes, edges);
    return bytes;
}

std::vector<std::size_t> count_uses(const GraphShape& shape) {
    std::vector<std::size_t> uses(shape.nodes.size());
    for (const EdgeShape& edge : shape.edges) {
        uses[edge.from] += edge.is_used ? 1 : 0;
    }
    for (const NodeId result : shape.results) {
        ++uses[result];
    }
    return uses;
}

std::string identity_of(const Packing& packing) {
    const PixelFormat& format = packing.format;
    return base::pack(format.type, format.channels, format.order,
                      format.encoding ? identity_of(*format.encoding) : "", packing.planar,
                      packing.storage, packing.bins, packing.strided);
}

}  // namespace polyglaze::image
