#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/program.hpp"

// How OpenCL C spells types, constants and operations.

namespace polyglaze::compiler {

/// Integers are held in the unsigned types.
std::string_view opencl_type(ir::Scalar type);

/// The literal is exact, and does not depend on the locale.
std::string opencl_literal(ir::Scalar type, ir::Bits bits);

/// What follows `atomic_` in the name of the function for an atomic statement.
std::string_view opencl_atomic(ir::Op op);

/// Spells the values and computations of one program.
class OpenClSyntax {
public:
    explicit OpenClSyntax(const ir::Program& program) : program_(program) {}

    /// A variable's name, or a constant's literal.
    std::string name(ir::Value value) const;

    /// What a `compute` statement assigns.
    std::string expression(const ir::Statement& statement) const;

private:
    std::string operand(const ir::Statement& statement, std::size_t index) const;

    const ir::Program& program_;
};

}  // namespace polyglaze::compiler
