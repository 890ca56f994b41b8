#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/program.hpp"

// How OpenCL C spells types, constants and operations.

namespace polyglaze::compiler {

std::string_view opencl_type(ir::Scalar type);

/// Exact, and independent of the locale.
std::string opencl_literal(ir::Scalar type, ir::Bits bits);

/// A format string: {0} to {2} are the operands, and {3} is the result's type.
std::string_view opencl_pattern(ir::Op op);

/// What follows `atomic_` in the name of an atomic statement's function.
std::string_view opencl_atomic(ir::Op op);

}  // namespace polyglaze::compiler
