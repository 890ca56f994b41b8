#include "image/graph/graph.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/linked_release.hpp"

namespace polyglaze::image {

Node::Node(Operation what, Size extent, bool is_opaque, std::vector<Edge> edges)
    : operation(std::move(what)), size(extent), opaque(is_opaque), inputs(std::move(edges)) {
    for (const Edge& edge : inputs) {
        depth = std::max(depth, edge.from->depth + 1);
    }
}

Node::~Node() {
    base::release_links(inputs);
}

std::vector<const Node*> inputs_first(const Node& root) {
    std::vector<const Node*> order;
    std::unordered_set<const Node*> seen{&root};
    std::vector<std::pair<const Node*, std::size_t>> path{{&root, 0}};
    while (!path.empty()) {
        auto& [node, next_input] = path.back();
        if (next_input == node->inputs.size()) {
            order.push_back(node);
            path.pop_back();
        } else if (const Node* input = node->inputs[next_input++].from.get();
                   seen.insert(input).second) {
            path.emplace_back(input, 0);
        }
    }
    return order;
}

Rect area_needed(const Node& root, const Rect& area, const Node& input) {
    std::vector<const Node*> users_first = inputs_first(root);
    std::ranges::reverse(users_first);
    std::unordered_map<const Node*, Rect> needs{{&root, area}};
    for (const Node* node : users_first) {
        for (const Edge& edge : node->inputs) {
            const Rect read = edge.footprint.of(needs.at(node)).clamped_to(edge.from->size);
            Rect& need = needs[edge.from.get()];
            need = need.joined(read);
        }
    }
    return needs[&input];
}

}  // namespace polyglaze::image
