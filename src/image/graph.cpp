#include "image/graph.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/fail.hpp"

namespace polyglaze::image {
namespace {

NodePtr with_conversion(const NodePtr& node, Conversion conversion) {
    auto& [from, to, to_grey] = conversion;
    if (from.curve == Curve::data || to.curve == Curve::data) {
        from = {Curve::data, Primaries::srgb, from.alpha};
        to = {Curve::data, Primaries::srgb, to.alpha};
        to_grey = false;
    }
    if (node->opaque) {
        from.alpha = to.alpha = Alpha::straight;
    }
    if (from == to && !to_grey) {
        return node;
    }
    return std::make_shared<Node>(conversion, node->size, node->opaque, std::vector<Edge>{{node}});
}

Picture source_picture(Node::Operation source, const Size& size, const PixelFormat& format,
                       bool opaque = false) {
    return {std::make_shared<Node>(std::move(source), size, opaque || !has_alpha(format)),
            *format.encoding, format, format.encoding->curve == Curve::data};
}

}  // namespace

Node::Node(Operation what, Size extent, bool is_opaque, std::vector<Edge> edges)
    : operation(std::move(what)), size(extent), opaque(is_opaque), inputs(std::move(edges)) {
    for (const Edge& edge : inputs) {
        depth = std::max(depth, edge.from->depth + 1);
    }
}

Node::~Node() {
    // The outermost destructor on this thread frees the inputs of all the others.
    thread_local std::vector<Edge>* pending = nullptr;
    if (pending != nullptr) {
        std::ranges::move(inputs, std::back_inserter(*pending));
        return;
    }
    pending = &inputs;
    while (!inputs.empty()) {
        const Edge last = std::move(inputs.back());
        inputs.pop_back();
    }
    pending = nullptr;
}

Picture host_picture(const ConstImageView& view, std::shared_ptr<const void> owner) {
    const ConstImageView pixels = checked(view);
    const Size size{pixels.width, pixels.height};
    return source_picture(HostSource{pixels, Rect::of(size), std::move(owner)}, size,
                          pixels.format);
}

Picture partial_picture(const Size& size, const ConstImageView& part, std::int64_t x,
                        std::int64_t y) {
    check_size(size);
    const ConstImageView pixels = checked(part);
    const Rect place = checked_part(size, {x, y, pixels.width, pixels.height});
    return source_picture(HostSource{pixels, place}, size, pixels.format);
}

Picture stream_picture(const Size& size, const PixelFormat& format, RegionSource supply) {
    const PixelFormat stored = checked(format);
    check_size(size);
    if (!supply) {
        base::fail(ErrorCode::invalid_argument, "an image's callback is empty");
    }
    return source_picture(StreamSource{stored, std::move(supply)}, size, stored);
}

Picture device_picture(DeviceSource source, const Size& size, bool opaque) {
    const PixelFormat format = source.packing.format;
    return source_picture(std::move(source), size, format, opaque);
}

NodePtr converted(const Picture& picture, const Encoding& encoding) {
    return with_conversion(picture.node, {picture.encoding, encoding});
}

NodePtr encoded_for(const Picture& picture, const PixelFormat& format) {
    Encoding target = *format.encoding;
    if (target.curve == Curve::data) {
        // To store colour as plain data is to store it as its source did.
        target.curve = picture.format.encoding->curve;
        target.primaries = picture.format.encoding->primaries;
    }
    const bool known_grey = picture.node->is_on_host() && !has_color(picture.format);
    return with_conversion(picture.node,
                           {picture.encoding, target, !has_color(format) && !known_grey});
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
            const Rect read = edge.footprint.of(needs.at(node)).touched_in(edge.from->size);
            Rect& need = needs[edge.from.get()];
            need = need.joined(read);
        }
    }
    return needs[&input];
}

}  // namespace polyglaze::image
