#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/filter/outline.hpp"
#include "compiler/frontend/filter/uniforms.hpp"
#include "compiler/frontend/filter/wrapper.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/ir/interpreter.hpp"

// The expressions in a filter's pragmas. They are compiled with the filter and interpreted on the
// host, so they mean just what they would mean in the filter's own code.

namespace polyglaze::compiler {

spirv::Words compile_expressions(const Wrapper& wrapper,
                                 std::span<const PragmaExpression> expressions);

/// All the expressions of one filter, as one program with a uniform that selects among them.
class Expressions {
public:
    Expressions(const spirv::Words& compiled, UniformLayout layout);

    /// Appends the code of an expression to another program, and returns its components as doubles.
    /// `uniforms` has an integer of that program for each word.
    ir::Values build(ExpressionId expression, const ir::Values& uniforms,
                     ir::Builder& builder) const;

    /// The components of an expression, if they are sure to be the same for all uniforms.
    std::optional<std::vector<double>> constant_value(ExpressionId expression) const;

private:
    friend class ExpressionEvaluator;

    UniformLayout layout_;
    ir::Program program_;
};

/// Evaluates a filter's expressions on the host. They must outlive it.
class ExpressionEvaluator {
public:
    explicit ExpressionEvaluator(const Expressions& expressions)
        : layout_(expressions.layout_), interpreter_(expressions.program_) {}

    /// Returns the components of an expression's value.
    std::vector<double> evaluate(ExpressionId expression, const UniformWords& uniforms);

    /// Whether the latest evaluation has read a uniform.
    bool has_read(const UniformLayout::Entry& uniform) const {
        return std::ranges::count(read_, uniform.offset) > 0;
    }

private:
    const UniformLayout& layout_;
    ir::Interpreter interpreter_;
    std::vector<std::uint32_t> read_;  // The offsets of the uniforms.
};

}  // namespace polyglaze::compiler
