#include "image/graph/indexed_graph.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/post_order.hpp"

namespace polyglaze::image {
namespace {

using Operations = std::span<const color::Operation>;

/// The start of a conversion, up to its last costly operation. It is empty for any other node, and
/// for a conversion with tables.
Operations decoding_of(const Node& node) {
    const auto* conversion = std::get_if<Conversion>(&node.operation);
    if (conversion == nullptr || node.inputs.size() != 1) {
        return {};
    }
    Operations operations = conversion->transform;
    while (!operations.empty() && operations.back().is_cheap()) {
        operations = operations.first(operations.size() - 1);
    }
    return operations;
}

/// `ids` must have the node's inputs.
NodeId append_copy(const Node& node, const NodeIds& ids, Graph& graph) {
    const NodeId id = graph.nodes.size();
    const EdgeRange inputs{graph.edges.size(), node.inputs.size()};
    graph.nodes.push_back({node.operation, node.size, node.opaque, inputs});
    for (const Edge& edge : node.inputs) {
        graph.edges.push_back({ids.at(edge.from.get()), id, edge.footprint, edge.reads});
    }
    return id;
}

class GraphMaker {
public:
    explicit GraphMaker(std::span<const Node* const> results) {
        const std::vector<const Node*> nodes = inputs_first(results);
        for (const Node* node : nodes) {
            if (SharedDecoding* decoding = decoding_for(*node)) {
                ++decoding->users;
            }
        }
        for (const Node* node : nodes) {
            ids[node] = add(*node);
        }
        for (const Node* result : results) {
            graph.results.push_back(ids.at(result));
        }
    }

    Graph graph;
    NodeIds ids;

private:
    struct SharedDecoding {
        Operations operations;
        int users = 0;
        std::optional<NodeId> id;
    };

    /// Null if the node decodes nothing.
    SharedDecoding* decoding_for(const Node& node) {
        const Operations operations = decoding_of(node);
        if (operations.empty()) {
            return nullptr;
        }
        const auto is_alike = [](const color::Operation& a, const color::Operation& b) {
            return a.kind == b.kind && a.arguments == b.arguments;
        };
        std::vector<SharedDecoding>& known = decodings_[node.inputs[0].from.get()];
        for (SharedDecoding& decoding : known) {
            if (std::ranges::equal(decoding.operations, operations, is_alike)) {
                return &decoding;
            }
        }
        return &known.emplace_back(SharedDecoding{operations});
    }

    NodeId add(const Node& node) {
        SharedDecoding* const shared = decoding_for(node);
        if (shared == nullptr || shared->users == 1) {
            return append_copy(node, ids, graph);
        }
        if (!shared->id) {
            const Node& input = *node.inputs[0].from;
            shared->id =
                add_conversion(shared->operations, ids.at(&input), input.opaque && node.opaque);
        }
        const Operations all = std::get<Conversion>(node.operation).transform;
        const Operations rest = all.subspan(shared->operations.size());
        return rest.empty() ? *shared->id : add_conversion(rest, *shared->id, node.opaque);
    }

    NodeId add_conversion(Operations operations, NodeId input, bool opaque) {
        const NodeId id = graph.nodes.size();
        const Size size = graph.nodes[input].size;
        graph.nodes.push_back({Conversion{{operations.begin(), operations.end()}},
                               size,
                               opaque,
                               {graph.edges.size(), 1}});
        graph.edges.push_back({input, id});
        return id;
    }

    std::unordered_map<const Node*, std::vector<SharedDecoding>> decodings_;  // By their input.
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
    return GraphMaker(results).graph;
}

NodeIds node_ids(const Node& result) {
    const Node* const only = &result;
    return GraphMaker({&only, 1}).ids;
}

CopiedNodes copy_nodes(const Node& result, std::span<const Node* const> inputs) {
    CopiedNodes copied;
    for (const Node* input : inputs) {
        copied.ids[input] = copied.graph.nodes.size();
        copied.graph.nodes.emplace_back();
    }
    const auto unless_input = [&](const Node* node) {
        return std::ranges::count(inputs, node) > 0 ? nullptr : node;
    };
    const auto follow = [&](const Edge& edge) { return unless_input(edge.from.get()); };
    for (const Node* node :
         base::post_order<Node>(std::array{unless_input(&result)}, &Node::inputs, follow)) {
        const NodeId id = append_copy(*node, copied.ids, copied.graph);
        copied.ids[node] = id;
    }
    copied.graph.results = {copied.ids.at(&result)};
    return copied;
}

}  // namespace polyglaze::image
