#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "image/graph/apply/arguments.hpp"

// An image that depends on a placeholder or a variable remembers how it was made, so that a
// prepared pipeline can make it again from other pixels and values. Other images have no recipe.

namespace polyglaze::image {

/// What a public `Variable` holds. Its address is its identity.
struct Variable {
    using Value = std::variant<std::vector<double>, std::string>;  ///< A string names a choice.

    struct Range {
        double minimum = 0;
        double maximum = 0;
    };

    Value initial;
    std::optional<Range> range = std::nullopt;
};

using VariablePtr = std::shared_ptr<const Variable>;

/// One application of a filter, or a placeholder. Immutable once shared.
struct Recipe {
    struct Operand {
        Argument argument;  ///< Has the initial value of a variable.
        VariablePtr variable = nullptr;

        /// Null unless the argument is an image that has one.
        const Recipe* recipe() const;
    };

    Recipe() = default;
    ~Recipe();
    Recipe(const Recipe&) = delete;
    Recipe& operator=(const Recipe&) = delete;

    bool is_placeholder() const { return filter == nullptr; }

    FilterPtr filter;
    std::vector<Operand>
        operands;                  ///< The image that the filter is applied to, then its arguments.
    bool has_placeholder = false;  ///< Whether it is one, or depends on one.

    /// What a placeholder was declared as. The view has no data.
    ConstImageView declared;
};

/// A source on the host with that size and format, but no pixels.
ImageValue placeholder_value(const Size& size, const PixelFormat& format);

/// The same without a recipe: what stands in a placeholder's place until it is given pixels.
ImageValue source_without_pixels(const ConstImageView& declared);

/// Whether the node is a source that one of the two above has made.
bool lacks_pixels(const Node& node);

/// The argument that a variable's value makes.
Argument argument_from(std::string name, const Variable::Value& value);

/// As `apply`. `variables` is empty, or has an entry for each argument, which is null unless that
/// is a variable's initial value. The result has a recipe if the input or an argument is variable.
ImageValue apply_with_recipe(const FilterPtr& filter, const ImageValue& first_input,
                             const std::vector<Argument>& arguments,
                             std::span<const VariablePtr> variables);

/// Raises `invalid_argument` if the image depends on a placeholder.
void require_pixels(const ImageValue& image);

}  // namespace polyglaze::image
