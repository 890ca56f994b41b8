#pragma once

#include "compiler/frontend/spirv/module.hpp"
#include "compiler/lower/number.hpp"

namespace polyglaze::compiler {

/// Whether `lower_operator` takes this instruction: all its operands are values, and it treats
/// each component alike.
bool is_operator(spv::Op op);

/// Lowers one component.
Number lower_operator(spv::Op op, ir::Scalar result_type, const Numbers& operands);

/// For additions, subtractions and multiplications that also give what overflowed: the low words of
/// all components, then the high ones.
Numbers lower_extended(spv::Op op, const Numbers& a, const Numbers& b);

}  // namespace polyglaze::compiler
