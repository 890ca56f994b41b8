#include "image/graph/apply/conventions.hpp"

#include "image/pixels/color/space.hpp"

namespace polyglaze::image {
namespace {

using NamedSpace = compiler::Trait::Space;

ColorSpace space_called(NamedSpace name) {
    switch (name) {
        case NamedSpace::linear: return ColorSpace::of(Curve::linear);
        case NamedSpace::p3: return ColorSpace::of(Curve::srgb, Primaries::display_p3);
        case NamedSpace::xyz: return color::share(color::xyz_space(color::d65), "XYZ D65");
        case NamedSpace::lab: return color::share(color::lab_space(color::d65), "Lab D65");
    }
    return {};
}

/// Converts the values of an image that may be plain data, as if they were colors.
NodePtr converted_between(ImageValue image, Encoding from, Encoding to) {
    from.alpha = to.alpha = image.encoding.alpha;
    image.encoding = from;
    return converted(image, to);
}

}  // namespace

void Conventions::add(const compiler::Trait& trait) {
    switch (trait.kind) {
        case Kind::linear_space:
        case Kind::encoded_space:
        case Kind::any_space: space_ = trait.kind; break;
        case Kind::straight_alpha: alpha_ = Alpha::straight; break;
        case Kind::premultiplied_alpha: alpha_ = Alpha::premultiplied; break;
        case Kind::adds_color: adds_color_ = true; break;
        case Kind::adds_alpha: adds_alpha_ = true; break;
        case Kind::adds_fractions: adds_fractions_ = true; break;
        case Kind::drops_alpha: drops_alpha_ = true; break;
        case Kind::separate_bands: separates_bands_ = true; break;
        case Kind::takes_space: takes_ = trait.space; break;
        case Kind::gives_space: given_space_ = trait.space; [[fallthrough]];
        case Kind::gives_color:
        case Kind::gives_srgb:
        case Kind::gives_data: gives_ = trait.kind; break;
        case Kind::data_input: data_inputs_.insert(trait.input); break;
        case Kind::coloring_input: coloring_inputs_.insert(trait.input); break;
    }
}

Encoding Conventions::working_encoding(const Encoding& first) const {
    // Inks leave no room for alpha.
    if (space_ == Kind::any_space && !(adds_alpha_ && is_cmyk(first))) {
        return {first.curve, first.primaries, is_cmyk(first) ? Alpha::none : alpha_, first.space};
    }
    return {space_ == Kind::encoded_space ? Curve::srgb : Curve::linear, Primaries::srgb, alpha_};
}

ImageValue Conventions::taken(const ImageValue& first) const {
    if (!takes_) {
        return first;
    }
    ImageValue data = as_data(first);
    data.node = converted_between(data, {.space = space_called(*takes_)}, working_encoding({}));
    return data;
}

ImageValue Conventions::relabeled(ImageValue result, const ImageValue& first) const {
    if (gives_ == Kind::gives_data || gives_ == Kind::gives_space) {
        return given_as_data(std::move(result));
    }
    if (gives_ == Kind::gives_color && is_data(result.encoding) && !first.is_raw) {
        return given_as_color(std::move(result), first);
    }
    if (gives_ == Kind::gives_srgb && !is_data(result.encoding)) {
        result.format = in_srgb(result.format);
    }
    return result;
}

ImageValue Conventions::given_as_data(ImageValue result) const {
    result.label = {};
    if (gives_ == Kind::gives_space) {
        const ColorSpace space = space_called(given_space_);
        const Encoding own = is_data(result.encoding) ? working_encoding({}) : result.encoding;
        result.node = converted_between(result, own, {.space = space});
        // Files have no tags for XYZ, or for Lab under this white.
        if (given_space_ == NamedSpace::linear || given_space_ == NamedSpace::p3) {
            result.label = space;
        }
    }
    if (gives_ == Kind::gives_space || !is_cmyk(result.encoding)) {
        result.format = in_srgb(result.format);
    }
    const bool has_no_alpha = result.format.encoding->alpha == Alpha::none;
    result.format.encoding = {.curve = Curve::data,
                              .alpha = has_no_alpha ? Alpha::none : Alpha::straight};
    result.encoding = {.curve = Curve::data, .alpha = result.encoding.alpha};
    return result;
}

ImageValue Conventions::given_as_color(ImageValue result, const ImageValue& first) const {
    const Encoding& former = *first.format.encoding;
    const bool was_color = !is_data(former);
    const bool has_same_space = was_color && (space_ == Kind::any_space || !former.space);
    const Alpha alpha = has_band(result.format) ? Alpha::none : Alpha::straight;
    result.format.encoding =
        has_same_space ? former : Encoding{in_srgb(result.format).encoding->curve, {}, alpha};
    result.is_reinterpreted |= was_color && !(has_same_space && former.space);
    result.label = {};

    const Alpha alpha_of_values = result.encoding.alpha;
    result.encoding = working_encoding(*result.format.encoding);
    result.encoding.alpha = alpha_of_values;
    return result;
}

}  // namespace polyglaze::image
