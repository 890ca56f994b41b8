#pragma once

#include <array>
#include <optional>

#include "compiler/ir/operations.hpp"

namespace polyglaze::ir {

/// Whether IEEE 754 or integer arithmetic fixes every bit of the operation's result on a CPU. That
/// is not so for functions such as `exp2`, which each back end approximates in its own way.
bool is_exactly_defined(Op op);

/// As `evaluate`, but gives a result only if a CPU is sure to compute the same bits. It need not
/// for denormals, which it flushes, for NaN, or for the minimum of zeros with unlike signs.
std::optional<Bits> evaluate_exactly(Op op, Scalar result_type, Scalar operand_type,
                                     const std::array<Bits, 3>& operands);

}  // namespace polyglaze::ir
