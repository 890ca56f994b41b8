#pragma once

#include "compiler/lower/context.hpp"
#include "compiler/lower/memory.hpp"

namespace polyglaze::compiler {

/// Lowers any instruction of a block other than phis and control flow.
void lower_instruction(const spirv::Instruction& instruction, Context& context, Memory& memory);

[[noreturn]] void refuse(const spirv::Instruction& instruction);

}  // namespace polyglaze::compiler
