#pragma once

#include <vector>

#include "compiler/backends/ptx/function.hpp"

// The instructions for each operation of the IR.

namespace polyglaze::compiler::ptx {

/// The oldest architecture that has operations on pairs of 16-bit integers.
inline constexpr int first_with_pairs = 90;

/// The operations that `compute` does not take. See passes/expand_operations.hpp.
std::vector<ir::Op> missing_operations();

/// Appends the instructions for an operation. Returns the new register that holds its result.
Operand compute(Function& out, ir::Op op, ir::Scalar result, const Operands& operands);

}  // namespace polyglaze::compiler::ptx
