#include "image/plan/schedule.hpp"

#include <algorithm>
#include <bit>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "image/plan/pass.hpp"

namespace polyglaze::image {
namespace {

void require_rule(bool is_met, std::string_view subject, std::size_t index, std::string_view rule) {
    if (!is_met) {
        base::fail(ErrorCode::invalid_argument, "the schedule is invalid at {} {}: {}", subject,
                   index, rule);
    }
}

bool is_power_of_two(std::int64_t number) {
    return number > 0 && std::has_single_bit(static_cast<std::uint64_t>(number));
}

void validate_storage(const Schedule& schedule, const GraphShape& shape) {
    for (const NodeId result : shape.results) {
        require_rule(schedule.nodes[result].is_stored, "node", result, "a result must be stored");
    }
    for (NodeId node = 0; node < shape.nodes.size(); ++node) {
        require_rule(schedule.nodes[node].is_stored || !shape.nodes[node].is_source(), "node", node,
                     "a source must be stored");
        require_rule(!schedule.nodes[node].is_stored || shape.nodes[node].may_be_stored(), "node",
                     node, "a node that is unused, or slides with the next, cannot be stored");
    }
    for (EdgeId id = 0; id < shape.edges.size(); ++id) {
        const Schedule::Access access = schedule.edges[id];
        const std::optional<Schedule::Access> forced = forced_access(shape.edges[id]);
        require_rule(forced ? access == *forced : access < Schedule::Access::sliding, "edge", id,
                     "the device decides which windows slide");
    }
}

void validate_edges(const Schedule& schedule, const GraphShape& shape,
                    const hal::Description& device) {
    // For each fused node, whether it can be computed at any pixel from stored images alone.
    std::vector<bool> is_per_pixel(shape.nodes.size(), true);
    for (EdgeId id = 0; id < shape.edges.size(); ++id) {
        const EdgeShape& edge = shape.edges[id];
        const bool is_buffered = schedule.is_line_buffered(id);
        const bool reads_per_pixel = schedule.nodes[edge.from].is_stored || is_per_pixel[edge.from];
        require_rule(!is_buffered || edge.can_be_line_buffered(device), "edge", id,
                     "only a limited reach can be line-buffered, under a map that at most scales, "
                     "and on a GPU under none");
        require_rule(is_buffered || !edge.gathers || reads_per_pixel, "edge", id,
                     "two gathering edges can follow each other in a pass only if the later one is "
                     "line-buffered");
        is_per_pixel[edge.to] =
            is_per_pixel[edge.to] && reads_per_pixel && !is_buffered && !edge.gathers;
    }
    std::vector<int> readers(shape.edges.size());
    for (NodeId node = 0; node < shape.nodes.size(); ++node) {
        if (!schedule.nodes[node].is_stored) {
            continue;
        }
        for (const RowLoop& loop : collect_sweep(shape, schedule, node)) {
            for (const RowLoop::Read& read : loop.reads) {
                require_rule(++readers[read.edge] == 1, "edge", read.edge,
                             "a node that reads a line buffer must be computed in only one loop");
            }
        }
    }
}

void validate_block(const BlockShape& block, const hal::Description& device,
                    std::string_view subject, std::size_t index) {
    const auto require = [&](bool is_met, std::string_view rule) {
        require_rule(is_met, subject, index, rule);
    };
    const auto [width, height] = block.size;
    require(std::ranges::all_of(
                std::array{width, height, block.invocations, block.pixels_per_invocation},
                is_power_of_two),
            "a block's edges, its invocations and their pixels must be powers of two");
    require(block.max_column_rows >= height && block.min_groups > 0,
            "a launch needs a work group, and its column a block");
    require(block.runs_as_loop == device.runs_groups_as_loops,
            "a work group must run as a loop if, and only if, the device runs it so");
    const auto invocations = static_cast<std::uint64_t>(block.invocations);
    if (block.runs_as_loop) {
        require(height <= 2 && invocations == 1 && block.pixels_per_invocation == 1,
                "a loop's block must be one or two rows, for one invocation, without coarsening");
    } else {
        require(invocations <= device.limits.max_group_size,
                "the device's work groups are smaller");
        require(block.pixels_per_invocation <= std::min(width, height),
                "the pixels of an invocation must fit along both edges of the block");
        require(is_power_of_two(block.patch.width) && is_power_of_two(block.patch.height) &&
                    block.patch.width <= width && block.patch.height <= height,
                "a patch's edges must be powers of two, and fit the block");
        require(block.access_bytes == 0 ||
                    (is_power_of_two(block.access_bytes) && block.access_bytes <= 16),
                "an access must have 1, 2, 4, 8 or 16 bytes");
    }
}

void validate_group_sweep(const Pass& pass, const GraphShape& shape,
                          const hal::Description& device) {
    const BlockShape& block = pass.block;
    const auto require = [&](bool is_met, std::string_view rule) {
        require_rule(is_met, "node", pass.result, rule);
    };
    require(!block.tries_opaque || device.kind != DeviceKind::cpu,
            "a version for opaque pixels has barriers in branches, which CPUs' drivers get wrong");
    const SweepLayout layout = lay_out(pass.sweep, shape, block);
    require(is_feasible(layout, block),
            "with line buffers, a block must have exactly one run of pixels for each invocation, "
            "and be wider than its halos");
    require(shared_bytes(pass.sweep, layout, block) <= device.limits.shared_memory,
            "its line buffers do not fit the device's shared memory");
}

void validate_pass(const Schedule& schedule, const GraphShape& shape, NodeId node,
                   const hal::Description& device) {
    require_rule(is_device_type(schedule.nodes[node].type), "node", node,
                 "devices cannot hold that type of sample");
    const Pass pass = collect_pass(shape, schedule, node);
    require_rule(pass.computed.size() == 1 || pass.inputs.size() <= max_images_read_by_pass(device),
                 "node", node, "fusion makes its pass read more images than the device can");
    require_rule(can_slide_together(shape, schedule, pass.computed), "node", node,
                 "a window that slides needs a pass in which nothing else gathers");
    if (device.has_buffers) {
        validate_block(pass.block, device, "node", node);
    }
    if (pass.has_line_buffers() && !pass.block.runs_as_loop) {
        validate_group_sweep(pass, shape, device);
    }
}

const char* describe_access(const Schedule& schedule, const Graph& graph, EdgeId edge) {
    if (schedule.is_line_buffered(edge)) {
        return "from a line buffer";
    }
    if (schedule.edges[edge] == Schedule::Access::sliding) {
        return "in a sliding window";
    }
    const bool is_stored = schedule.nodes[graph.edges[edge].from].is_stored;
    return is_stored ? "from device memory" : "by recomputing it";
}

std::string describe_storage(const Schedule::Node& node, bool is_result) {
    if (is_result) {
        return "a result";
    }
    return fmt::format("{}{}", node.planar ? "planar " : "", describe(Packing{{node.type, 4}}));
}

}  // namespace

void validate_fusion(const Schedule& schedule, const GraphShape& shape,
                     const hal::Description& device) {
    if (schedule.nodes.size() != shape.nodes.size() ||
        schedule.edges.size() != shape.edges.size()) {
        base::fail(ErrorCode::invalid_argument, "the schedule is for another graph");
    }
    validate_storage(schedule, shape);
    validate_edges(schedule, shape, device);
}

void validate(const Schedule& schedule, const GraphShape& shape, const hal::Description& device) {
    validate_fusion(schedule, shape, device);
    for (NodeId node = 0; node < shape.nodes.size(); ++node) {
        if (schedule.nodes[node].is_stored && !shape.nodes[node].is_source()) {
            validate_pass(schedule, shape, node, device);
        }
    }
    if (device.has_buffers) {
        validate_block(schedule.copy_block, device, "copy", 0);
    }
}

bool is_valid(const Schedule& schedule, const GraphShape& shape, const hal::Description& device) {
    try {
        validate(schedule, shape, device);
        return true;
    } catch (const Error&) {
        return false;
    }
}

std::string describe(const Schedule& schedule, const Graph& graph) {
    std::string text;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const Graph::Node& node = graph.nodes[id];
        for (const EdgeId edge : node.inputs.ids()) {
            const bool is_used = schedule.edges[edge] != Schedule::Access::unused;
            if (is_used && (graph.gathers(edge) || schedule.is_line_buffered(edge))) {
                base::append_line(text, "schedule: {} reads {} {}", name_of(node),
                                  name_of(graph.nodes[graph.edges[edge].from]),
                                  describe_access(schedule, graph, edge));
            }
        }
        const bool is_computed = std::holds_alternative<StageCall>(node.operation) ||
                                 std::holds_alternative<Conversion>(node.operation);
        if (is_computed && schedule.nodes[id].is_stored) {
            const bool is_result = std::ranges::count(graph.results, id) > 0;
            base::append_line(text, "schedule: {} is stored as {}; {}", name_of(node),
                              describe_storage(schedule.nodes[id], is_result),
                              describe(schedule.nodes[id].block));
        }
    }
    return text;
}

}  // namespace polyglaze::image
