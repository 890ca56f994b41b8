#pragma once

#include <vector>

#include "compiler/backends/llvm/function.hpp"
#include "compiler/ir/operations.hpp"

// The operations of the IR as instructions of LLVM. Each gives the same bits for any number of
// lanes, and none becomes a call to a library.

namespace polyglaze::compiler::llvm {

/// The operations that `compute` cannot write for these instructions.
std::vector<ir::Op> missing_operations(hal::InstructionSet instructions);

/// The result may be a scalar if all operands are.
Operand compute(Function& out, ir::Op op, Type result, const Operands& operands);

/// a * b + c, which is rounded once if the target has such an instruction.
Operand multiply_add(Function& out, const Operand& a, const Operand& b, const Operand& c);

}  // namespace polyglaze::compiler::llvm
