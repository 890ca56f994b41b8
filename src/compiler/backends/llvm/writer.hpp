#pragma once

#include "compiler/backends/kernel_code.hpp"
#include "hal/code_format.hpp"

namespace polyglaze::compiler::llvm {

/// Writes a program as LLVM IR, with the functions that hal/cpu_kernel.hpp describes.
KernelCode write_kernel(const ir::Program& program, hal::InstructionSet instructions);

}  // namespace polyglaze::compiler::llvm
