#pragma once

#include "compiler/lower/memory.hpp"

namespace polyglaze::compiler {

/// Whether it is a barrier or an atomic operation.
bool synchronises(spv::Op op);

void lower_synchronisation(const spirv::Instruction& instruction, Context& context, Memory& memory);

}  // namespace polyglaze::compiler
