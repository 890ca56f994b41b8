#pragma once

#include <string>
#include <string_view>

#include "compiler/backends/glsl/dialect.hpp"
#include "compiler/ir/program.hpp"

namespace polyglaze::compiler {

/// How a dialect of GLSL spells a program's types, values and operations.
class GlslSyntax {
public:
    GlslSyntax(const ir::Program& program, GlslDialect dialect)
        : program_(program), dialect_(std::move(dialect)) {}

    /// The type of one scalar, or of a GLSL vector of `count` scalars.
    std::string type(ir::Scalar scalar, std::size_t count = 1) const;

    std::string literal(ir::Scalar scalar, ir::Bits bits) const;
    std::string name(ir::Value value) const;

    /// What a `compute` statement assigns. Raises `unsupported` if the dialect cannot express it.
    std::string expression(const ir::Statement& statement) const;

    /// The whole line for a subgroup statement.
    std::string subgroup_operation(const ir::Statement& statement) const;

    /// Raises `unsupported`, saying that the dialect lacks `what`.
    [[noreturn]] void refuse(std::string_view what) const;

private:
    std::string_view pattern(const ir::Statement& statement) const;

    const ir::Program& program_;
    GlslDialect dialect_;
};

}  // namespace polyglaze::compiler
