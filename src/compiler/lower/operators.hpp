#pragma once

#include "compiler/frontend/spirv/module.hpp"
#include "compiler/lower/numbers.hpp"

// SPIR-V's arithmetic, comparisons, conversions and bit operations.

namespace polyglaze::compiler {

/// Whether `lower_operator` takes this instruction: all its operands are values, and it works
/// component by component.
bool is_operator(spv::Op op);

/// Lowers one component.
Number lower_operator(spv::Op op, ir::Scalar result_type, const Numbers& operands);

/// Lowers an addition, subtraction or multiplication that also gives its carry or its high word.
/// Returns the low words of all components, then the high ones.
Numbers lower_extended(spv::Op op, const Numbers& a, const Numbers& b);

}  // namespace polyglaze::compiler
