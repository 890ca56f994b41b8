#pragma once

#include "compiler/backends/kernel_code.hpp"
#include "compiler/ir/program.hpp"
#include "hal/code_format.hpp"

namespace polyglaze::compiler::ptx {

/// Writes an optimized scalar program as a module with one kernel. The module holds no text of the
/// user's, not even a name.
KernelCode write_kernel(const ir::Program& program, const hal::CodeTarget& target);

}  // namespace polyglaze::compiler::ptx
