#include "image/graph/indexed_graph.hpp"

#include <unordered_map>
#include <utility>

namespace polyglaze::image {
namespace {

class GraphFlattener {
public:
    /// Walks depth first with a stack of its own, since a chain of filters may be very long.
    void add_result(const Node& result) {
        std::vector<std::pair<const Node*, std::size_t>> path;
        if (!ids_.contains(&result)) {
            path.emplace_back(&result, 0);
        }
        while (!path.empty()) {
            auto& [node, next_input] = path.back();
            if (next_input == node->inputs.size()) {
                append(*node);
                path.pop_back();
            } else if (const Node* input = node->inputs[next_input++].from.get();
                       !ids_.contains(input)) {
                path.emplace_back(input, 0);
            }
        }
        graph_.results.push_back(ids_.at(&result));
    }

    Graph take() { return std::move(graph_); }

private:
    void append(const Node& node) {
        const NodeId id = graph_.nodes.size();
        ids_[&node] = id;
        const EdgeRange inputs{graph_.edges.size(), node.inputs.size()};
        graph_.nodes.push_back({node.operation, node.size, node.opaque, inputs});
        for (const Edge& edge : node.inputs) {
            graph_.edges.push_back({ids_.at(edge.from.get()), id, edge.footprint, edge.reads});
        }
    }

    Graph graph_;
    std::unordered_map<const Node*, NodeId> ids_;
};

}  // namespace

const PixelFormat& Graph::Node::host_format() const {
    const auto* stream = std::get_if<StreamSource>(&operation);
    return stream != nullptr ? stream->format : std::get<HostSource>(operation).view.format;
}

bool Graph::reads_in_place(EdgeId id) const {
    const Edge& edge = edges[id];
    return edge.footprint == Footprint{} && nodes[edge.from].size == nodes[edge.to].size;
}

bool Graph::gathers(EdgeId id) const {
    const bool is_conversion = std::holds_alternative<Conversion>(nodes[edges[id].to].operation);
    return !is_conversion && !reads_in_place(id);
}

Graph make_graph(std::span<const Node* const> results) {
    GraphFlattener flattener;
    for (const Node* result : results) {
        flattener.add_result(*result);
    }
    return flattener.take();
}

}  // namespace polyglaze::image
