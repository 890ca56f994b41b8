#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/filter/outline.hpp"
#include "compiler/frontend/filter/wrapper.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/program.hpp"

// The expressions in a filter's pragmas. They are compiled with the filter and interpreted on the
// host, so they mean just what they would mean in the filter's own code.

namespace polyglaze::compiler {

/// Uniforms by name, each component as the bits of a 32-bit number.
using UniformValues = std::map<std::string, std::vector<std::uint32_t>>;

/// `numbers` must be representable in `type`.
std::vector<std::uint32_t> uniform_words(NumberType type, std::span<const double> numbers);

spirv::Words compile_expressions(const Wrapper& wrapper,
                                 std::span<const PragmaExpression> expressions);

class Expressions {
public:
    explicit Expressions(const spirv::Words& compiled);

    /// Its components. A uniform that is not given is zero.
    std::vector<double> evaluate(ExpressionId expression, const UniformValues& uniforms) const;

    struct Result {
        std::vector<double> components;
        std::string lacked;  ///< A uniform that they depend on, but that was not given.
    };
    Result evaluate_strictly(ExpressionId expression, const UniformValues& uniforms) const;

private:
    using Words = std::span<const std::uint32_t>;

    std::vector<double> evaluate(ExpressionId expression, const UniformValues& uniforms,
                                 const ir::UniformSource& otherwise) const;

    ir::Program program_;
};

}  // namespace polyglaze::compiler
