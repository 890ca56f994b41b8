#include "image/graph/storing.hpp"

#include "base/fail.hpp"
#include "image/graph/apply.hpp"
#include "image/io/exact_copy.hpp"
#include "image/pixels/color/space.hpp"

namespace polyglaze::image {
namespace {

bool is_hdr(const Encoding& encoding) {
    return !is_data(encoding) && color::space_of(encoding).is_hdr();
}

/// Plain data that a filter has put into a color space, as the colors that it stands for.
ImageValue as_labeled_color(ImageValue picture) {
    const auto label = [&](Alpha alpha) {
        return Encoding{.alpha = alpha, .space = picture.label};
    };
    picture.encoding = label(picture.encoding.alpha);
    picture.format.encoding = label(picture.format.encoding->alpha);
    return picture;
}

}  // namespace

PixelFormat stored_format(const ImageValue& picture, const PixelFormat& wanted) {
    PixelFormat stored = checked(wanted);
    if (is_untagged(wanted) && is_data(picture.encoding)) {
        stored.encoding->curve = Curve::data;
    }
    if (has_band(picture.format) && stored.encoding->alpha == Alpha::premultiplied &&
        is_data(picture.encoding)) {
        base::fail(ErrorCode::invalid_argument,
                   "the image cannot be stored premultiplied, since its last channel is no alpha; "
                   "declare its source's alpha");
    }
    if (!wanted.encoding) {
        stored.encoding->alpha = forbids_alpha(picture.format) ? Alpha::none : Alpha::straight;
    }
    return stored;
}

NodePtr encoded_for(ImageValue picture, const PixelFormat& format) {
    Encoding target = *format.encoding;
    if (picture.label && target.space) {
        picture = as_labeled_color(picture);
    }
    const Encoding own = *picture.format.encoding;
    if (is_data(target) || is_data(own)) {
        // To store color as plain data is to store it as its source did.
        target = {own.curve, own.primaries, target.alpha, own.space};
    } else if (has_band(picture.format) && has_alpha(format)) {
        picture = without_last_channel(picture);
    }
    const Node* const source = copied_source(*picture.node);
    const bool is_known_grey = source != nullptr && !has_color(source->host_format());
    if (is_hdr(own) && !is_hdr(target) && !is_float(format.type)) {
        picture = apply(*load_embedded_filter("src/image/graph/for_sdr.glsl"), picture, {});
    }
    const NodePtr values = converted(picture, target, !has_color(format) && !is_known_grey);
    return with_same_counts(values, picture.format, format);
}

}  // namespace polyglaze::image
