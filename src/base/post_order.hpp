#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

namespace polyglaze::base {

/// Lists the roots of a directed acyclic graph and all that they lead to: each vertex once, and
/// after its successors. `links_of` gives a vertex's links, and `follow` the vertex that a link
/// leads to, or null. It keeps a stack of its own, so a chain may be of any length.
template <class Vertex, class LinksOf, class Follow>
std::vector<const Vertex*> post_order(std::span<const Vertex* const> roots, LinksOf links_of,
                                      Follow follow) {
    std::vector<const Vertex*> order;
    std::unordered_set<const Vertex*> seen;
    std::vector<std::pair<const Vertex*, std::size_t>> path;
    const auto enter = [&](const Vertex* vertex) {
        if (vertex != nullptr && seen.insert(vertex).second) {
            path.emplace_back(vertex, 0);
        }
    };
    for (const Vertex* root : roots) {
        for (enter(root); !path.empty();) {
            auto& [vertex, next_link] = path.back();
            if (const auto& links = std::invoke(links_of, *vertex); next_link < links.size()) {
                enter(std::invoke(follow, links[next_link++]));
            } else {
                order.push_back(vertex);
                path.pop_back();
            }
        }
    }
    return order;
}

}  // namespace polyglaze::base
