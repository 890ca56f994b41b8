#pragma once

#include "compiler/backends/llvm/function.hpp"

// `exp2` and `log2` of floats, on which the IR's other functions build. They are polynomials, free
// of branches, and as precise as GLSL requires. Denormal numbers count as zero.

namespace polyglaze::compiler::llvm {

Operand write_exp2(Function& out, const Operand& x);
Operand write_log2(Function& out, const Operand& x);

}  // namespace polyglaze::compiler::llvm
