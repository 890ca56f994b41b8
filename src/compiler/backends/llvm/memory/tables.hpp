#pragma once

#include <optional>

#include "compiler/backends/llvm/arrays.hpp"

namespace polyglaze::compiler::llvm {

/// Looks up each lane of `indices` in an array that fits a few registers, by permuting those.
/// Returns nothing if the array is too long for that, or the target lacks the instructions.
std::optional<Operand> look_up_in_registers(Function& out, const ArrayMemory& table,
                                            const Operand& indices);

}  // namespace polyglaze::compiler::llvm
