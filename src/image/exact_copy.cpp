#include "image/exact_copy.hpp"

#include <cmath>
#include <cstring>
#include <vector>

#include "image/apply.hpp"
#include "image/host_samples.hpp"
#include "image/stores.hpp"

namespace polyglaze::image {
namespace {

bool can_exceed_floats(SampleType type) {
    return !is_device_type(type) && sample_size(type) >= 4;
}

/// Whether a number means the same in both formats, in each channel.
bool are_alike(const PixelFormat& one, const PixelFormat& other) {
    const bool has_counts = is_data(*one.encoding) && is_data(*other.encoding) && !has_alpha(one);
    return one.channels == other.channels && one.order == other.order &&
           (one.type == other.type || has_counts);
}

/// The stages of `root`, applied to the positions of its source's pixels.
NodePtr applied_to_positions(const Node& root, const Node& source) {
    const Argument size{"size", std::vector{static_cast<double>(source.size.width),
                                            static_cast<double>(source.size.height)}};
    const Picture unread{.format = checked(rgba32f)};
    NodePtr positions =
        apply(*load_embedded_filter("src/image/positions.glsl"), unread, {size}).node;
    for (const Node* node : inputs_first(root)) {
        if (node != &source) {
            Edge edge = node->inputs[0];
            edge.from = positions;
            positions =
                std::make_shared<Node>(node->operation, node->size, false, std::vector{edge});
        }
    }
    return positions;
}

Rect pixel_at(const float* position) {
    const std::int64_t x = std::lrint(position[0]);
    const std::int64_t y = std::lrint(position[1]);
    return {x, y, x + 1, y + 1};
}

}  // namespace

const Node* copied_source(const Node& root) {
    const Node* node = &root;
    while (const auto* call = std::get_if<StageCall>(&node->operation)) {
        if (!call->stage->only_moves) {
            return nullptr;
        }
        node = node->inputs[0].from.get();
    }
    return node->is_on_host() ? node : nullptr;
}

std::optional<ExactCopy> ExactCopy::of(const Node& root, const Destination& destination) {
    const Node* const source =
        can_exceed_floats(destination.format.type) ? copied_source(root) : nullptr;
    if (source == nullptr || !can_exceed_floats(source->host_format().type) ||
        !are_alike(source->host_format(), destination.format)) {
        return std::nullopt;
    }
    return ExactCopy(root, *source, destination);
}

ExactCopy::ExactCopy(const Node& root, const Node& source, const Destination& destination)
    : root_(&root),
      source_(&source),
      destination_(&destination),
      positions_(applied_to_positions(root, source)),
      feed_(feed_for(source, destination)),
      outlet_(outlet_for(destination, root.size)) {}

PixelFormat ExactCopy::format_of_positions() {
    return as_plain_data({SampleType::f32, 2});
}

void ExactCopy::copy(const Rect& area, const float* positions) {
    const std::int64_t pixels = area.size().pixels();
    Rect needed;
    for (std::int64_t index = 0; index < pixels; ++index) {
        needed = needed.joined(pixel_at(positions + 2 * index));
    }
    const Packing own{source_->host_format()};
    std::vector<std::byte> source(own.bytes(needed.size()));
    feed_->reader(needed, own)(source.data());

    const std::size_t pixel_bytes = own.bytes({1, 1});
    std::vector<std::byte> moved(own.bytes(area.size()));
    for (std::int64_t index = 0; index < pixels; ++index) {
        const Rect from = pixel_at(positions + 2 * index).within(needed);
        const std::int64_t place = from.top * needed.size().width + from.left;
        std::memcpy(&moved[index * pixel_bytes], &source[place * pixel_bytes], pixel_bytes);
    }

    const Packing wanted{destination_->format};
    std::vector<std::byte> result(wanted.bytes(area.size()));
    convert_samples(moved.data(), own.format.type, result.data(), wanted.format.type,
                    pixels * own.format.channels);
    outlet_->writer(area, wanted)(result.data());
    outlet_->complete_above(area.bottom);

    if (const Rect rest{0, area.bottom, root_->size.width, root_->size.height}; !rest.is_empty()) {
        feed_->forget_above(area_needed(*root_, rest, *source_).top);
    }
}

}  // namespace polyglaze::image
