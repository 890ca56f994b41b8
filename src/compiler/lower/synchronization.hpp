#pragma once

#include "compiler/lower/memory.hpp"

// Barriers, memory fences and atomic operations.

namespace polyglaze::compiler {

/// Whether `lower_synchronization` takes this instruction: a barrier or an atomic operation.
bool synchronizes(spv::Op op);

void lower_synchronization(const spirv::Instruction& instruction, Context& context, Memory& memory);

}  // namespace polyglaze::compiler
