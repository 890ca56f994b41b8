#pragma once

#include <cstddef>
#include <ranges>
#include <span>
#include <unordered_map>
#include <variant>
#include <vector>

#include "image/graph/graph.hpp"

// The graph of one render as a flat value, in which nodes and edges are known by their indices.
// Planning, code generation and rendering all work on this form.

namespace polyglaze::image {

using NodeId = std::size_t;
using EdgeId = std::size_t;
using NodeIds = std::unordered_map<const Node*, NodeId>;

/// The edges that lead into one node. They are numbered consecutively, in the order of its inputs.
struct EdgeRange {
    EdgeId first = 0;
    std::size_t count = 0;

    auto ids() const { return std::views::iota(first, first + count); }
    EdgeId operator[](std::size_t input) const { return first + input; }
    bool operator==(const EdgeRange& other) const = default;
};

struct Graph {
    struct Edge {
        NodeId from = 0;  ///< The producer.
        NodeId to = 0;    ///< The consumer.
        Footprint footprint;
        std::uint32_t reads = 1;  ///< How often each pixel of the consumer reads the producer.
    };

    struct Node {
        image::Node::Operation operation;
        Size size;
        bool opaque = false;  ///< Whether alpha is known to be 1 everywhere.
        EdgeRange inputs;

        bool is_stream() const { return std::holds_alternative<StreamSource>(operation); }

        /// The format of a `HostSource` or a `StreamSource`.
        const PixelFormat& host_format() const;

        /// Its operation is `none` unless the node is a stage that computes a window.
        Window window() const {
            const auto* call = std::get_if<StageCall>(&operation);
            return call != nullptr ? call->window : Window();
        }
    };

    /// Whether the edge is read only at the pixel that is being computed.
    bool reads_in_place(EdgeId id) const;

    /// Whether the edge is a stage's input that is read at other pixels than the one being
    /// computed. A conversion's lookup table does not count.
    bool gathers(EdgeId id) const;

    std::vector<Node> nodes;  ///< Each comes after its inputs.
    std::vector<Edge> edges;
    std::vector<NodeId> results;
};

/// Copies the results and all that they depend on. Conversions that decode one image alike share a
/// node for that, so that a schedule can decode each pixel once.
Graph make_graph(std::span<const Node* const> results);

/// The index that each node has in the graph that `make_graph` makes.
NodeIds node_ids(const Node& result);

struct CopiedNodes {
    Graph graph;
    NodeIds ids;
};

/// Copies a result and all that it depends on, node for node. The graph starts with an empty node
/// for each of `inputs`, and leaves out what only those depend on.
CopiedNodes copy_nodes(const Node& result, std::span<const Node* const> inputs = {});

inline Graph make_graph(const Node& result) {
    const Node* const only = &result;
    return make_graph({&only, 1});
}

}  // namespace polyglaze::image
