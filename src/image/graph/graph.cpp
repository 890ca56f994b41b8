#include "image/graph/graph.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/linked_release.hpp"
#include "base/post_order.hpp"

namespace polyglaze::image {

Node::Node(Operation what, Size extent, bool is_opaque, std::vector<Edge> edges)
    : operation(std::move(what)), size(extent), opaque(is_opaque), inputs(std::move(edges)) {
    for (const Edge& edge : inputs) {
        depth = std::max(depth, edge.from->depth + 1);
    }
    if (is_on_host()) {
        copied_source = this;
    } else if (const auto* call = std::get_if<StageCall>(&operation);
               call != nullptr && call->stage->only_moves) {
        copied_source = inputs[0].from->copied_source;
    }
}

Node::~Node() {
    base::release_links(inputs);
}

bool are_alike(const ConstImageView& a, const ConstImageView& b) {
    return a.width == b.width && a.height == b.height && a.format == b.format &&
           packing_for(a).planar == packing_for(b).planar;
}

bool are_alike(const Node::Operation& a, const Node::Operation& b) {
    if (a.index() != b.index()) {
        return false;
    }
    if (const auto* host = std::get_if<HostSource>(&a)) {
        const auto& other = std::get<HostSource>(b);
        return are_alike(host->view, other.view) && host->place == other.place &&
               host->owner == other.owner;
    }
    if (const auto* device = std::get_if<DeviceSource>(&a)) {
        const auto& other = std::get<DeviceSource>(b);
        return device->packing == other.packing && device->device == other.device &&
               device->external.has_value() == other.external.has_value() &&
               device->may_be_replaced == other.may_be_replaced;
    }
    return true;
}

void forget_device_memory(Node::Operation& operation) {
    if (auto* source = std::get_if<DeviceSource>(&operation)) {
        source->buffer = nullptr;
        source->written = {};
    }
}

std::vector<const Node*> inputs_first(std::span<const Node* const> roots) {
    return base::post_order(roots, &Node::inputs, [](const Edge& edge) { return edge.from.get(); });
}

std::vector<const Node*> inputs_first(const Node& root) {
    return inputs_first(std::array{&root});
}

NodePtr with_nodes_replaced(const NodePtr& root,
                            const std::function<NodePtr(const Node&)>& replacement) {
    std::unordered_map<const Node*, NodePtr> replacements;
    for (const Node* node : inputs_first(*root)) {
        std::vector<Edge> inputs = node->inputs;
        bool has_changed = false;
        for (Edge& edge : inputs) {
            if (const auto found = replacements.find(edge.from.get());
                found != replacements.end()) {
                edge.from = found->second;
                has_changed = true;
            }
        }
        if (NodePtr given = replacement(*node)) {
            replacements[node] = std::move(given);
        } else if (has_changed) {
            replacements[node] = std::make_shared<Node>(node->operation, node->size, node->opaque,
                                                        std::move(inputs));
        }
    }
    return replacements.empty() ? root : replacements.at(root.get());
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
