#pragma once

#include <set>
#include <string>

#include "image/graph/image_value.hpp"

namespace polyglaze::image {

/// The color space, the kind of alpha and the channels that one application of a filter works with.
/// They follow from those of its traits whose conditions hold.
class Conventions {
public:
    void add(const compiler::Trait& trait);

    bool reads_as_data(const std::string& input) const { return data_inputs_.contains(input); }
    bool lends_color(const std::string& input) const { return coloring_inputs_.contains(input); }
    bool adds_color() const { return adds_color_; }
    bool adds_alpha() const { return adds_alpha_; }
    bool adds_fractions() const { return adds_fractions_; }
    bool drops_alpha() const { return drops_alpha_; }
    bool separates_bands() const { return separates_bands_; }
    bool weights_by_alpha() const { return alpha_ == Alpha::premultiplied; }

    /// Whether a result is opaque if all its inputs are, whatever its code does.
    bool promises_opaque() const { return weights_by_alpha() && !adds_alpha_; }

    /// What a stage sees and returns, if its first input has the encoding `first`.
    Encoding working_encoding(const Encoding& first) const;

    /// The first input as the filter sees it. If the filter declares which space the stored values
    /// are in, they are converted from that space.
    ImageValue taken(const ImageValue& first) const;

    /// Marks the result as plain data or as color, if the filter declares that it gives one.
    /// `first` is the image that it was applied to.
    ImageValue relabeled(ImageValue result, const ImageValue& first) const;

private:
    using Kind = compiler::Trait::Kind;

    ImageValue given_as_color(ImageValue result, const ImageValue& first) const;
    ImageValue given_as_data(ImageValue result) const;

    Kind space_ = Kind::linear_space;
    std::optional<compiler::Trait::Space> takes_;
    std::optional<Kind> gives_;
    compiler::Trait::Space given_space_ = {};
    Alpha alpha_ = Alpha::straight;
    bool adds_color_ = false;
    bool adds_alpha_ = false;
    bool adds_fractions_ = false;
    bool drops_alpha_ = false;
    bool separates_bands_ = false;
    std::set<std::string> data_inputs_;
    std::set<std::string> coloring_inputs_;
};

}  // namespace polyglaze::image
