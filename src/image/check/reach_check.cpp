#include "image/check/reach_check.hpp"

#include <algorithm>
#include <unordered_set>

#include "image/check/checking_node.hpp"
#include "image/io/callback_exception.hpp"
#include "image/pixels/pixel_format.hpp"

namespace polyglaze::image {
namespace {

using NodeSet = std::unordered_set<const Node*>;

/// The pixels that are rendered, or asked of a callback, at once.
constexpr std::int64_t pixels_in_strip = 1 << 21;

/// Calls `visit` for each strip of an area, from the top down.
void for_each_strip(const Rect& area, const std::function<void(const Rect&)>& visit) {
    const std::int64_t rows = divide_up(pixels_in_strip, area.size().width);
    for (std::int64_t top = area.top; top < area.bottom; top += rows) {
        visit({area.left, top, area.right, std::min(top + rows, area.bottom)});
    }
}

ImageView packed_view(void* pixels, const Size& size, const PixelFormat& format) {
    ImageView view{pixels, size.width, size.height, format};
    view.strides = checked(ConstImageView(view)).strides;
    return view;
}

NodePtr checking_node_if_users(const Node& node) {
    const auto* call = std::get_if<StageCall>(&node.operation);
    return call != nullptr && call->users_name ? checking_node_of(node) : nullptr;
}

NodeSet streams_needed_to_check(const Node& root) {
    NodeSet streams;
    const std::vector<const Node*> nodes = inputs_first(root);
    if (std::ranges::none_of(nodes, &Node::is_stream)) {
        return streams;
    }
    for (const Node* node : nodes) {
        if (const NodePtr checking = checking_node_if_users(*node)) {
            std::ranges::copy_if(inputs_first(*checking), std::inserter(streams, streams.end()),
                                 &Node::is_stream);
        }
    }
    return streams;
}

NodePtr read_into_memory(const Node& stream) {
    const auto& source = std::get<StreamSource>(stream.operation);
    const Packing packing{source.format};
    const auto bytes = std::make_shared<std::vector<std::byte>>(packing.bytes(stream.size));
    for_each_strip(Rect::of(stream.size), [&](const Rect& strip) {
        std::byte* const first = bytes->data() + packing.bytes({strip.right, strip.top});
        const ImageView view = packed_view(first, strip.size(), source.format);
        run_callback([&] { source.supply({0, strip.top, view.width, view.height}, view); });
    });
    const HostSource held{packed_view(bytes->data(), stream.size, source.format),
                          Rect::of(stream.size), bytes};
    return std::make_shared<Node>(held, stream.size, stream.opaque);
}

NodePtr with_streams_in_memory(const NodePtr& root, const NodeSet& streams) {
    return with_nodes_replaced(root, [&](const Node& node) {
        return streams.contains(&node) ? read_into_memory(node) : nullptr;
    });
}

void check_strip(const Node& node, const NodePtr& checking, const Rect& strip,
                 const RenderFunction& render) {
    const PixelFormat format = as_plain_data({SampleType::f32, 4});
    std::vector<std::array<float, 4>> colors(strip.size().pixels());
    render(checking, {format, packed_view(colors.data(), strip.size(), format), strip});
    const std::int64_t width = strip.size().width;
    for (std::int64_t index = 0; index < std::ssize(colors); ++index) {
        const Coordinates pixel{strip.left + index % width, strip.top + index / width};
        if (const std::optional<FarRead> read = far_read_in(colors[index], node, pixel)) {
            const auto& call = std::get<StageCall>(node.operation);
            fail_far_read(call.users_name.value(), *call.stage, *read);
        }
    }
}

}  // namespace

NodePtr check_reaches(NodePtr root, const Destination& destination, const RenderFunction& render) {
    root = with_streams_in_memory(root, streams_needed_to_check(*root));
    const Rect wanted = destination.host ? destination.place : Rect::of(root->size);
    for (const Node* node : inputs_first(*root)) {
        if (const NodePtr checking = checking_node_if_users(*node)) {
            for_each_strip(area_needed(*root, wanted, *node),
                           [&](const Rect& strip) { check_strip(*node, checking, strip, render); });
        }
    }
    return root;
}

}  // namespace polyglaze::image
