#pragma once

#include <set>
#include <string>

#include "image/graph.hpp"

namespace polyglaze::image {

/// What values mean to one application of a filter: the sum of those traits that hold.
class Conventions {
public:
    void add(const compiler::Trait& trait);

    bool is_data(const std::string& input) const { return data_inputs_.contains(input); }
    bool lends_color(const std::string& input) const { return coloring_inputs_.contains(input); }
    bool adds_color() const { return adds_color_; }
    bool adds_alpha() const { return adds_alpha_; }

    /// Whether a result is opaque if all its inputs are, whatever its code does.
    bool promises_opaque() const { return alpha_ == Alpha::premultiplied && !adds_alpha_; }

    /// What a stage sees and returns, if its first input has the encoding `first`.
    Encoding working_encoding(const Encoding& first) const;

    /// The filter's result, as plain data or as colour if the filter says that it gives those.
    /// `first` is the image that it was applied to.
    Picture relabelled(Picture result, const Picture& first) const;

private:
    using Kind = compiler::Trait::Kind;

    Kind space_ = Kind::linear_space;
    std::optional<Kind> gives_;
    Alpha alpha_ = Alpha::straight;
    bool adds_color_ = false;
    bool adds_alpha_ = false;
    std::set<std::string> data_inputs_;
    std::set<std::string> coloring_inputs_;
};

/// The picture's stored values, as plain data.
Picture as_data(const Picture& picture);

}  // namespace polyglaze::image
