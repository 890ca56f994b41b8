#pragma once

#include "compiler/lower/memory.hpp"

namespace polyglaze::compiler {

/// Whether it is a barrier or an atomic operation.
bool synchronizes(spv::Op op);

void lower_synchronization(const spirv::Instruction& instruction, Context& context, Memory& memory);

}  // namespace polyglaze::compiler
