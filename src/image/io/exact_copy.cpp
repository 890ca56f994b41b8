#include "image/io/exact_copy.hpp"

#include <cmath>
#include <vector>

#include "image/graph/apply/apply.hpp"
#include "image/io/host_samples.hpp"

namespace polyglaze::image {
namespace {

bool can_exceed_floats(SampleType type) {
    return !is_device_type(type) && sample_size(type) >= 4;
}

/// Whether a number means the same in both formats, in each channel.
bool are_alike(const PixelFormat& one, const PixelFormat& other) {
    const auto has_counts = [](const PixelFormat& format) {
        return is_data(*format.encoding) && !has_alpha(format);
    };
    return one.type == other.type || (has_counts(one) && has_counts(other));
}

/// The stages of `root`, applied to the positions of its source's pixels.
NodePtr applied_to_positions(const Node& root, const Node& source) {
    // The filter reads no pixel of it, and so keeps no reference to it.
    const ImageValue of_that_size{.node = NodePtr(NodePtr(), &source), .format = checked(rgba32f)};
    const FilterPtr filter = load_embedded_filter("src/image/graph/positions.glsl");
    NodePtr positions = apply(*filter, of_that_size, {}).node;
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

Rect pixel_at(std::span<const float> positions, std::size_t index) {
    const std::int64_t x = std::lrint(positions[2 * index]);
    const std::int64_t y = std::lrint(positions[2 * index + 1]);
    return {x, y, x + 1, y + 1};
}

Rect bounds_of(std::span<const float> positions) {
    Rect bounds;
    for (std::size_t index = 0; index < positions.size() / 2; ++index) {
        bounds = bounds.joined(pixel_at(positions, index));
    }
    return bounds;
}

/// For each channel of `to`, the channel of `from` that holds it. Missing alpha has none.
std::vector<std::optional<std::size_t>> channels_for(const PixelFormat& from,
                                                     const PixelFormat& to) {
    std::vector<std::optional<std::size_t>> channels;
    for (const char component : stored_components(to)) {
        const bool is_grey = component != 'a' && !has_color(from);
        const std::size_t channel = is_grey ? 0 : stored_components(from).find(component);
        channels.push_back(channel == std::string_view::npos ? std::nullopt
                                                             : std::optional(channel));
    }
    return channels;
}

/// The pixels at some positions with the channels of `to`, given the samples of an area around
/// them.
std::vector<double> gathered(const std::vector<double>& samples, const Rect& area,
                             std::span<const float> positions, const PixelFormat& from,
                             const PixelFormat& to) {
    const auto channels = channels_for(from, to);
    const double opaque = has_alpha(to) && !is_float(to.type) ? largest_integer(to.type) : 1;
    std::vector<double> result;
    result.reserve(positions.size() / 2 * channels.size());
    for (std::size_t index = 0; index < positions.size() / 2; ++index) {
        const Rect pixel = pixel_at(positions, index).relative_to(area);
        const std::int64_t first = (pixel.top * area.size().width + pixel.left) * from.channels;
        for (const std::optional<std::size_t>& channel : channels) {
            result.push_back(channel ? samples[first + *channel] : opaque);
        }
    }
    return result;
}

/// The source of an exact copy. Null if the render is not one.
const Node* source_to_copy(const Node& root, const Destination& destination) {
    const Node* const source = root.copied_source;
    const bool is_exact_copy = source != nullptr && can_exceed_floats(destination.format.type) &&
                               can_exceed_floats(source->host_format().type) &&
                               are_alike(source->host_format(), destination.format);
    return is_exact_copy ? source : nullptr;
}

}  // namespace

std::optional<ExactCopy> ExactCopy::of(const Node& root, const Destination& destination) {
    const Node* const source = source_to_copy(root, destination);
    if (source == nullptr) {
        return std::nullopt;
    }
    return ExactCopy(root, *source, destination);
}

NodePtr ExactCopy::positions_of(const Node& root, const Destination& destination) {
    const Node* const source = source_to_copy(root, destination);
    return source == nullptr ? nullptr : applied_to_positions(root, *source);
}

ExactCopy::ExactCopy(const Node& root, const Node& source, const Destination& destination)
    : root_(&root),
      source_(&source),
      destination_(&destination),
      positions_(applied_to_positions(root, source)),
      tile_source_(make_tile_source(source.operation, source.size, destination)),
      tile_sink_(make_tile_sink(destination, root.size)) {}

PixelFormat ExactCopy::format_of_positions() {
    return as_plain_data({SampleType::f32, 2});
}

void ExactCopy::copy(const Rect& area, std::span<const float> positions) {
    const Rect needed = bounds_of(positions);
    const Packing own{source_->host_format()};
    std::vector<std::byte> source(own.bytes(needed.size()));
    tile_source_->reader(needed, own)(source.data());

    const Packing wanted{destination_->format};
    const std::vector<double> samples =
        gathered(to_doubles(source, own.format.type), needed, positions, own.format, wanted.format);
    tile_sink_->writer(area, wanted)(from_doubles(samples, wanted.format.type).data());
    tile_sink_->complete_above(area.bottom);

    if (const Rect rest{0, area.bottom, root_->size.width, root_->size.height}; !rest.is_empty()) {
        tile_source_->forget_above(area_needed(*root_, rest, *source_).top);
    }
}

}  // namespace polyglaze::image
