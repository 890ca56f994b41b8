#pragma once

#include "compiler/lower/context.hpp"
#include "compiler/lower/memory.hpp"

namespace polyglaze::compiler {

/// Lowers any instruction of a basic block other than phis and control flow.
void lower_instruction(const spirv::Instruction& instruction, Context& context, Memory& memory);

/// Raises `unsupported` with the instruction's name.
[[noreturn]] void fail_unsupported(const spirv::Instruction& instruction);

}  // namespace polyglaze::compiler
