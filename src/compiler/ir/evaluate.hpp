#pragma once

#include <array>

#include "compiler/ir/operations.hpp"

// The meaning of each operation, on the host. Constant folding and the interpreter use it, and the
// tests hold devices to it.

namespace polyglaze::ir {

/// Performs one operation on scalars. `operand_type` is the type of the first operand.
Bits evaluate(Op op, Scalar result_type, Scalar operand_type, const std::array<Bits, 3>& operands);

}  // namespace polyglaze::ir
