#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/filter/outline.hpp"
#include "compiler/frontend/filter/uniforms.hpp"
#include "compiler/frontend/filter/wrapper.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/program.hpp"

// The expressions in a filter's pragmas. They are compiled with the filter and interpreted on the
// host, so they mean just what they would mean in the filter's own code.

namespace polyglaze::compiler {

spirv::Words compile_expressions(const Wrapper& wrapper,
                                 std::span<const PragmaExpression> expressions);

class Expressions {
public:
    Expressions(const spirv::Words& compiled, UniformLayout layout);

    /// Returns the components of an expression's value.
    std::vector<double> evaluate(ExpressionId expression, const UniformWords& uniforms) const;

private:
    UniformLayout layout_;
    ir::Program program_;
};

}  // namespace polyglaze::compiler
