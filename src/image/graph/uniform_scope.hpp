#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "image/graph/filter.hpp"

namespace polyglaze::image {

/// The values of a filter's uniforms while it is being applied, and the expressions of its pragmas
/// over them. A uniform is zero until it is set.
class UniformScope {
public:
    explicit UniformScope(const Filter& filter);

    /// Sets a uniform's first components.
    void set(std::string_view name, NumberType type, std::span<const double> numbers);

    const compiler::UniformWords& words() const { return words_; }

    /// Returns the components of an expression's value.
    std::vector<double> evaluate(compiler::ExpressionId expression) const;

    /// Raises `invalid_filter` if the expression depends on a uniform that has not been set.
    void require_known(compiler::ExpressionId expression) const;

private:
    const Filter& filter_;
    compiler::UniformWords words_;
    std::vector<const compiler::UniformLayout::Entry*> unset_;
};

}  // namespace polyglaze::image
