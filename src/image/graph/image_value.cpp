#include "image/graph/image_value.hpp"

#include <utility>

#include "base/fail.hpp"
#include "image/pixels/color/space.hpp"

namespace polyglaze::image {
namespace {

using ColorOperation = color::Operation::Kind;

ImageValue source_value(Node::Operation source, const Size& size, const PixelFormat& declared,
                        bool opaque = false) {
    const PixelFormat format = checked_source(declared);
    ImageValue image{
        std::make_shared<Node>(std::move(source), size, opaque || !has_last_channel(format)),
        *format.encoding, format};
    if (is_untagged(declared)) {
        image.format_beside_data = as_plain_data(declared);
    } else {
        image.is_raw = is_data(image.encoding);
    }
    return image;
}

Edge edge_to_table(const std::shared_ptr<const color::Table>& table) {
    constexpr std::uint32_t reads_of_a_lookup = 4;
    const auto rows = static_cast<std::int64_t>(table->entries.size() / color::Table::width);
    const ConstImageView view{table->entries.data(), color::Table::width, rows, rgba32f};
    return {host_value(view, table).node, Footprint::anywhere(), reads_of_a_lookup};
}

/// One node that applies the whole transform, and has an input for each table that it reads.
NodePtr transformed(const NodePtr& node, color::Transform transform, bool opaque) {
    if (transform.empty()) {
        return node;
    }
    std::vector<Edge> edges{{node}};
    for (const auto& table : color::tables_of(transform)) {
        edges.push_back(edge_to_table(table));
    }
    return std::make_shared<Node>(Conversion{std::move(transform)}, node->size, opaque,
                                  std::move(edges));
}

/// The stored integer that a filter sees as 1.
double count_of_one(const PixelFormat& format) {
    if (!is_unscaled_integer(format.type) || !is_data(*format.encoding)) {
        return largest_integer(format.type);
    }
    return 1;
}

}  // namespace

bool has_same_meaning(const ImageValue& a, const ImageValue& b) {
    return a.encoding == b.encoding && a.format == b.format && a.is_raw == b.is_raw &&
           a.is_reinterpreted == b.is_reinterpreted && a.label == b.label &&
           a.format_beside_data == b.format_beside_data;
}

ConstImageView checked_source(ConstImageView view) {
    view.format = checked_source(view.format);
    return checked(view);
}

ImageValue host_value(const ConstImageView& view, std::shared_ptr<const void> owner) {
    const Size size{view.width, view.height};
    return source_value(HostSource{checked_source(view), Rect::of(size), std::move(owner)}, size,
                        view.format);
}

ImageValue partial_value(const Size& size, const ConstImageView& part, std::int64_t x,
                         std::int64_t y) {
    check_size(size);
    const ConstImageView pixels = checked_source(part);
    const Rect place = checked_part(size, {x, y, pixels.width, pixels.height});
    return source_value(HostSource{pixels, place}, size, part.format);
}

ImageValue stream_value(const Size& size, const PixelFormat& format, RegionSource supply) {
    const PixelFormat stored = checked_source(format);
    check_size(size);
    if (!supply) {
        base::fail(ErrorCode::invalid_argument, "an image's callback is empty");
    }
    return source_value(StreamSource{stored, std::move(supply)}, size, format);
}

ImageValue device_value(DeviceSource source, const Size& size, const PixelFormat& format,
                        bool opaque) {
    return source_value(std::move(source), size, format, opaque);
}

NodePtr converted(const ImageValue& image, Encoding encoding, bool to_grey) {
    Encoding own = image.encoding;
    if (image.node->opaque || own.alpha == Alpha::none) {
        own.alpha = encoding.alpha = Alpha::straight;
    }
    // Black ink takes the place of alpha.
    const bool opaque = !is_cmyk(encoding) && (image.node->opaque || is_cmyk(own));
    const bool converts_color = !is_data(own) && !is_data(encoding);
    color::Transform transform = color::conversion(own, encoding, to_grey);
    // Transparent floats may hide NaN, which a product with zero would keep.
    if (is_float(image.format.type) && !transform.empty() &&
        transform.back().kind == ColorOperation::premultiply) {
        transform.insert(transform.end() - 1, {ColorOperation::clear_hidden});
    }
    return transformed(image.node, std::move(transform),
                       converts_color ? opaque : image.node->opaque);
}

ImageValue as_data(const ImageValue& image) {
    const Encoding& stored = *image.format.encoding;
    const Encoding encoding{.curve = Curve::data,
                            .alpha = stored.alpha == Alpha::none ? Alpha::none : Alpha::straight};
    ImageValue data = image;
    data.node = converted(image, stored);
    data.format.encoding = data.encoding = encoding;
    data.format_beside_data.reset();
    return data;
}

ImageValue without_last_channel(const ImageValue& image) {
    ImageValue rest = image;
    rest.node = transformed(image.node, {{ColorOperation::make_opaque}}, true);
    rest.format.channels = has_color(image.format) ? 3 : 1;
    rest.format_beside_data.reset();
    return rest;
}

ImageValue last_band_of(const ImageValue& image) {
    const PixelFormat format = as_plain_data({image.format.type, 1});
    return {transformed(image.node, {{ColorOperation::last_as_grey}}, true), *format.encoding,
            format, true};
}

NodePtr with_same_counts(const NodePtr& values, const PixelFormat& from, const PixelFormat& to) {
    if (is_float(from.type) || is_float(to.type)) {
        return values;
    }
    const double own = count_of_one(from);
    const double wanted = count_of_one(to);
    if ((own == 1) == (wanted == 1)) {
        return values;
    }
    const double factor = own / wanted;
    const color::Operation scale{ColorOperation::scale,
                                 {{factor, factor, factor, has_band(from) ? factor : 1}}};
    return transformed(values, {scale}, values->opaque);
}

}  // namespace polyglaze::image
