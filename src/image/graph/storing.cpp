#include "image/graph/storing.hpp"

#include "base/fail.hpp"
#include "image/graph/apply/apply.hpp"
#include "image/pixels/color/space.hpp"

namespace polyglaze::image {
namespace {

bool is_hdr(const Encoding& encoding) {
    return !is_data(encoding) && color::space_of(encoding).is_hdr();
}

/// Reinterprets plain data that a filter has put into a color space as colors of that space.
ImageValue as_labeled_color(ImageValue image) {
    const auto label = [&](Alpha alpha) { return Encoding{.alpha = alpha, .space = image.label}; };
    image.encoding = label(image.encoding.alpha);
    image.format.encoding = label(image.format.encoding->alpha);
    return image;
}

}  // namespace

PixelFormat stored_format(const ImageValue& image, const PixelFormat& wanted) {
    PixelFormat stored = checked(wanted);
    if (is_untagged(wanted) && is_data(image.encoding)) {
        stored.encoding->curve = Curve::data;
    }
    if (has_band(image.format) && stored.encoding->alpha == Alpha::premultiplied &&
        is_data(image.encoding)) {
        base::fail(ErrorCode::invalid_argument,
                   "the image cannot be stored premultiplied, since its last channel is no alpha; "
                   "declare its source's alpha");
    }
    if (!wanted.encoding) {
        stored.encoding->alpha = forbids_alpha(image.format) ? Alpha::none : Alpha::straight;
    }
    return stored;
}

NodePtr encoded_for(ImageValue image, const PixelFormat& format) {
    Encoding target = *format.encoding;
    if (image.label && target.space) {
        image = as_labeled_color(image);
    }
    const Encoding own = *image.format.encoding;
    if (is_data(target) || is_data(own)) {
        // Color that is stored as plain data goes back into its source's encoding.
        target = {own.curve, own.primaries, target.alpha, own.space};
    } else if (has_band(image.format) && has_alpha(format)) {
        image = without_last_channel(image);
    }
    const Node* const source = image.node->copied_source;
    const bool is_known_grey = source != nullptr && !has_color(source->host_format());
    if (is_hdr(own) && !is_hdr(target) && !is_float(format.type)) {
        image = apply(*load_embedded_filter("src/image/graph/for_sdr.glsl"), image, {});
    }
    const NodePtr values = converted(image, target, !has_color(format) && !is_known_grey);
    return with_same_counts(values, image.format, format);
}

}  // namespace polyglaze::image
