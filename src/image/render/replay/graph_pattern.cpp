#include "image/render/replay/graph_pattern.hpp"

#include <algorithm>
#include <utility>

namespace polyglaze::image {
namespace {

bool has_same_code(const Node::Operation& known, const Node::Operation& other) {
    if (known.index() != other.index()) {
        return false;
    }
    if (const auto* call = std::get_if<StageCall>(&known)) {
        const auto& its = std::get<StageCall>(other);
        return call->stage == its.stage && call->weights_by_alpha == its.weights_by_alpha &&
               call->window == its.window && call->name == its.name;
    }
    if (const auto* conversion = std::get_if<Conversion>(&known)) {
        return conversion->transform == std::get<Conversion>(other).transform;
    }
    return are_alike(known, other);
}

}  // namespace

GraphPattern::GraphPattern(const Node& root) {
    CopiedNodes copied = copy_nodes(root);
    nodes_ = std::move(copied.graph);
    ids_in_replay_.resize(nodes_.nodes.size());
    matched_.resize(nodes_.nodes.size());
    for (const auto& [node, id] : node_ids(root)) {
        ids_in_replay_[copied.ids.at(node)] = id;
    }
    for (Graph::Node& node : nodes_.nodes) {
        forget_device_memory(node.operation);
    }
}

/// Goes from the result to the sources, so each node is met after one that reads it.
bool GraphPattern::matches(const Node& root) {
    std::ranges::fill(matched_, nullptr);
    matched_.back() = &root;
    for (NodeId id = matched_.size(); id-- > 0;) {
        const Graph::Node& known = nodes_.nodes[id];
        const Node& node = *matched_[id];
        if (node.size != known.size || node.opaque != known.opaque ||
            node.inputs.size() != known.inputs.count ||
            !has_same_code(known.operation, node.operation)) {
            return false;
        }
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            const Node* const producer = node.inputs[input].from.get();
            const Node* const earlier =
                std::exchange(matched_[nodes_.edges[known.inputs[input]].from], producer);
            if (earlier != nullptr && earlier != producer) {
                return false;
            }
        }
    }
    return true;
}

GraphPattern::DeviceSources GraphPattern::device_sources() const {
    DeviceSources sources;
    for (const Node* node : matched_) {
        if (const auto* source = std::get_if<DeviceSource>(&node->operation)) {
            sources.push_back(source);
        }
    }
    return sources;
}

bool GraphPattern::copy_values_to(Replay& replay) const {
    Graph& graph = replay.graph();
    for (NodeId id = 0; id < matched_.size(); ++id) {
        const Node& node = *matched_[id];
        const auto* call = std::get_if<StageCall>(&node.operation);
        if (call == nullptr) {
            continue;
        }
        Graph::Node& target = graph.nodes[ids_in_replay_[id]];
        if (auto& uniforms = std::get<StageCall>(target.operation).uniforms;
            uniforms != call->uniforms) {
            uniforms = call->uniforms;
            replay.note_new_values();
        }
        for (std::size_t input = 0; input < node.inputs.size(); ++input) {
            const EdgeId edge = target.inputs[input];
            Footprint& footprint = graph.edges[edge].footprint;
            if (footprint == node.inputs[input].footprint) {
                continue;
            }
            const Footprint before = std::exchange(footprint, node.inputs[input].footprint);
            if (!replay.shape().matches_edge(graph, edge)) {
                footprint = before;
                return false;
            }
            replay.note_new_values();
        }
    }
    return true;
}

void GraphPattern::copy_sources_to(Replay& replay) const {
    for (NodeId id = 0; id < matched_.size(); ++id) {
        if (matched_[id]->is_source()) {
            replay.graph().nodes[ids_in_replay_[id]].operation = matched_[id]->operation;
        }
    }
}

}  // namespace polyglaze::image
