#include "image/plan/sliding_windows.hpp"

#include <algorithm>

#include "image/plan/heuristics.hpp"

namespace polyglaze::image {
namespace {

bool fits_one_kernel(const NodeShape& node, const Reach& halo, const hal::Description& device) {
    return device.runs_groups_as_loops ||
           choose_window_group(node.window, halo, node.sample_bytes, device).has_value();
}

bool should_slide(const GraphShape& shape, const NodeShape& node, const hal::Description& device) {
    if (node.window == WindowOperation::none || !device.has_buffers) {
        return false;
    }
    const EdgeShape& edge = shape.edges[node.inputs[0]];
    if (device.runs_groups_as_loops) {
        return edge.is_long_for_cpu;
    }
    return edge.gpu_halo != Reach{} && fits_one_kernel(node, edge.gpu_halo, device);
}

Reach sliding_halo(const EdgeShape& edge, const hal::Description& device) {
    if (!device.runs_groups_as_loops) {
        return edge.gpu_halo;
    }
    const std::int64_t longest =
        edge.can_be_swept ? heuristics::max_swept_reach : max_window_radius;
    return {std::min(edge.halo.x, longest), std::min(edge.halo.y, longest)};
}

bool slides(const GraphShape& shape, NodeId node) {
    const EdgeRange& inputs = shape.nodes[node].inputs;
    return inputs.count > 0 && shape.edges[inputs[0]].slides;
}

/// Marks each window along the rows that only a like window down the columns reads.
void join_windows(GraphShape& shape, const hal::Description& device) {
    const std::vector<std::size_t> uses = count_uses(shape);
    for (const EdgeShape& edge : shape.edges) {
        NodeShape& first = shape.nodes[edge.from];
        if (edge.slides && edge.halo.x == 0 && slides(shape, edge.from) && uses[edge.from] == 1) {
            const Reach& across = shape.edges[first.inputs[0]].halo;
            first.joins_next_window = across.y == 0 &&
                                      first.window == shape.nodes[edge.to].window &&
                                      first.window != WindowOperation::rank &&
                                      fits_one_kernel(first, widest(across, edge.halo), device);
        }
    }
}

/// Leaves a node with only its first few inputs.
void keep_inputs(GraphShape& shape, NodeShape& node, std::size_t count) {
    for (const EdgeId id : node.inputs.ids() | std::views::drop(count)) {
        EdgeShape& edge = shape.edges[id];
        edge = {.from = edge.from, .to = edge.to, .is_used = false};
    }
    node.inputs.count = count;
}

void mark_unused_nodes(GraphShape& shape) {
    std::vector<bool> is_used(shape.nodes.size());
    for (const NodeId result : shape.results) {
        is_used[result] = true;
    }
    for (NodeId id = shape.nodes.size(); id-- > 0;) {
        NodeShape& node = shape.nodes[id];
        node.is_used = is_used[id];
        keep_inputs(shape, node, node.is_used ? node.inputs.count : 0);
        for (const EdgeId edge : node.inputs.ids()) {
            is_used[shape.edges[edge].from] = true;
        }
    }
}

/// Finds the nodes that must be stored, so that fusion puts only suitable ones in a window's pass.
class WindowIsolator {
public:
    explicit WindowIsolator(const GraphShape& shape)
        : shape_(shape), uses_(count_uses(shape)), stored_(shape.nodes.size()) {}

    std::vector<NodeId> run() {
        for (NodeId node = 0; node < shape_.nodes.size(); ++node) {
            if (slides(shape_, node) && !shape_.nodes[node].joins_next_window) {
                isolate(node);
            }
        }
        std::vector<NodeId> nodes;
        std::ranges::copy_if(std::views::iota(NodeId{0}, stored_.size()), std::back_inserter(nodes),
                             [&](NodeId node) { return stored_[node]; });
        return nodes;
    }

private:
    const EdgeShape& first_input_of(NodeId node) const {
        return shape_.edges[shape_.nodes[node].inputs[0]];
    }

    /// Null if the node has no consumer or several, or is a result.
    const EdgeShape* only_use_of(NodeId node) const {
        const auto is_use = [&](const EdgeShape& edge) {
            return edge.is_used && edge.from == node;
        };
        const auto use = std::ranges::find_if(shape_.edges, is_use);
        return uses_[node] == 1 && use != shape_.edges.end() ? &*use : nullptr;
    }

    /// A window reads each pixel several times, so only the conversions of a source are repeated.
    void store_unless_cheap(NodeId node) {
        NodeId origin = node;
        while (shape_.nodes[origin].kind == NodeShape::Kind::conversion &&
               shape_.nodes[origin].inputs.count == 1) {
            origin = first_input_of(origin).from;
        }
        stored_[node] = stored_[node] || !shape_.nodes[origin].is_source();
    }

    bool reads_only_in_place(const NodeShape& node) const {
        return std::ranges::all_of(node.inputs.ids(), [&](EdgeId id) {
            const EdgeShape& edge = shape_.edges[id];
            return !edge.gathers && edge.halo == Reach{};
        });
    }

    /// The pass takes in the consumers that follow in a line, while their code is short.
    void isolate(NodeId window) {
        const NodeId producer = first_input_of(window).from;
        store_unless_cheap(shape_.nodes[producer].joins_next_window ? first_input_of(producer).from
                                                                    : producer);
        NodeId last = window;
        std::uint64_t code_size = 0;
        while (const EdgeShape* use = stored_[last] ? nullptr : only_use_of(last)) {
            const NodeShape& consumer = shape_.nodes[use->to];
            code_size += consumer.code_size;
            if (!reads_only_in_place(consumer) ||
                code_size > heuristics::max_code_size_after_window) {
                break;
            }
            for (const EdgeId edge : consumer.inputs.ids()) {
                if (shape_.edges[edge].from != last) {
                    store_unless_cheap(shape_.edges[edge].from);
                }
            }
            last = use->to;
        }
        stored_[last] = true;
    }

    const GraphShape& shape_;
    std::vector<std::size_t> uses_;
    std::vector<bool> stored_;
};

}  // namespace

GraphShape with_sliding_windows(GraphShape shape, const hal::Description& device) {
    for (NodeShape& node : shape.nodes) {
        if (should_slide(shape, node, device)) {
            keep_inputs(shape, node, 1);
            EdgeShape& edge = shape.edges[node.inputs[0]];
            edge.halo = sliding_halo(edge, device);
            edge.slides = true;
            edge.gathers = edge.can_be_swept = false;
        }
    }
    mark_unused_nodes(shape);
    join_windows(shape, device);
    shape.around_windows = WindowIsolator(shape).run();
    return shape;
}

Reach SlidingWindow::reach(const Graph& graph) const {
    return widest(graph.edges[edges.front()].footprint.reach,
                  graph.edges[edges.back()].footprint.reach);
}

std::optional<SlidingWindow> find_sliding_window(const GraphShape& shape,
                                                 const std::vector<NodeId>& computed) {
    SlidingWindow window;
    for (const NodeId node : computed) {
        if (slides(shape, node)) {
            window.operation = shape.nodes[node].window;
            window.sample_bytes = shape.nodes[node].sample_bytes;
            window.edges.push_back(shape.nodes[node].inputs[0]);
            window.halo = widest(window.halo, shape.edges[window.edges.back()].halo);
        }
    }
    return window.edges.empty() ? std::nullopt : std::optional(window);
}

std::int64_t rank_block_edge(std::int64_t radius) {
    return std::max(heuristics::rank_edge_per_radius * radius, heuristics::min_rank_edge);
}

void fit_to_window(BlockShape& block, SlidingWindow& window, const hal::Description& device) {
    if (!block.runs_as_loop) {
        window.group =
            choose_window_group(window.operation, window.halo, window.sample_bytes, device).value();
        const auto units = static_cast<std::int64_t>(device.limits.compute_units);
        block.invocations = window.group.invocations;
        block.min_groups =
            window.group.resident * (units != 0 ? units : heuristics::assumed_compute_units);
    }
    constexpr std::int64_t shortest_run = 16;
    block.size = {std::min(divide_up(block.invocations, 2), shortest_run), 1};
    block.pixels_per_invocation = 1;
}

bool can_slide_together(const GraphShape& shape, const Schedule& schedule,
                        const std::vector<NodeId>& computed) {
    const std::optional<SlidingWindow> window = find_sliding_window(shape, computed);
    if (!window) {
        return true;
    }
    const auto is_plain = [&](EdgeId edge) {
        return !shape.edges[edge].gathers && !schedule.is_line_buffered(edge);
    };
    const auto has_plain_edges = [&](NodeId node) {
        return std::ranges::all_of(shape.nodes[node].inputs.ids(), is_plain);
    };
    const auto ends_window = [&](EdgeId edge) {
        return !shape.nodes[shape.edges[edge].to].joins_next_window;
    };
    return std::ranges::all_of(computed, has_plain_edges) &&
           std::ranges::count_if(window->edges, ends_window) == 1;
}

}  // namespace polyglaze::image
