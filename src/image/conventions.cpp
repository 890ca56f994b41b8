#include "image/conventions.hpp"

namespace polyglaze::image {

void Conventions::add(const compiler::Trait& trait) {
    switch (trait.kind) {
        case Kind::linear_space:
        case Kind::encoded_space:
        case Kind::any_space: space_ = trait.kind; break;
        case Kind::straight_alpha: alpha_ = Alpha::straight; break;
        case Kind::premultiplied_alpha: alpha_ = Alpha::premultiplied; break;
        case Kind::adds_color: adds_color_ = true; break;
        case Kind::adds_alpha: adds_alpha_ = true; break;
        case Kind::gives_color:
        case Kind::gives_data: gives_ = trait.kind; break;
        case Kind::data_input: data_inputs_.insert(trait.input); break;
        case Kind::coloring_input: coloring_inputs_.insert(trait.input); break;
    }
}

Encoding Conventions::working_encoding(const Encoding& first) const {
    if (space_ == Kind::any_space) {
        return {first.curve, first.primaries, alpha_};
    }
    return {space_ == Kind::encoded_space ? Curve::srgb : Curve::linear, Primaries::srgb, alpha_};
}

Picture Conventions::relabelled(Picture result, const Picture& first) const {
    if (gives_ == Kind::gives_data) {
        result.encoding = {Curve::data, Primaries::srgb, result.encoding.alpha};
        result.format.encoding = Encoding{Curve::data};
    } else if (gives_ == Kind::gives_color && result.encoding.curve == Curve::data &&
               !first.is_raw) {
        const bool was_color = first.format.encoding->curve != Curve::data;
        result.format.encoding = (was_color ? first.format : checked({first.format.type})).encoding;
        result.is_reinterpreted |= was_color;
        const Encoding working = working_encoding(*result.format.encoding);
        result.encoding = {working.curve, working.primaries, result.encoding.alpha};
    }
    return result;
}

Picture as_data(const Picture& picture) {
    Picture data = picture;
    data.node = converted(picture, *picture.format.encoding);
    data.format.encoding = data.encoding = {Curve::data};
    return data;
}

}  // namespace polyglaze::image
