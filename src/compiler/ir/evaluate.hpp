#pragma once

#include <array>
#include <optional>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Does one operation on the host. `operand_type` is that of the first operand.
/// Gives nothing for conversions to and from half floats, which only devices do.
std::optional<Bits> evaluate(Op op, Scalar result_type, Scalar operand_type,
                             const std::array<Bits, 3>& operands);

}  // namespace polyglaze::ir
