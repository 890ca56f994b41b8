#include "image/graph/indexed_graph.hpp"

#include <unordered_map>
#include <utility>

namespace polyglaze::image {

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
    Graph graph;
    std::unordered_map<const Node*, NodeId> ids;
    for (const Node* node : inputs_first(results)) {
        const NodeId id = ids[node] = graph.nodes.size();
        const EdgeRange inputs{graph.edges.size(), node->inputs.size()};
        graph.nodes.push_back({node->operation, node->size, node->opaque, inputs});
        for (const Edge& edge : node->inputs) {
            graph.edges.push_back({ids.at(edge.from.get()), id, edge.footprint, edge.reads});
        }
    }
    for (const Node* result : results) {
        graph.results.push_back(ids.at(result));
    }
    return graph;
}

}  // namespace polyglaze::image
