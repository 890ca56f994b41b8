#pragma once

#include "compiler/backends/kernel_code.hpp"
#include "compiler/ir/program.hpp"

namespace polyglaze::compiler {

/// Writes a legalized program as a kernel in OpenCL C 1.2. The kernel holds no text of the user's,
/// not even a name.
KernelCode write_opencl(const ir::Program& program);

}  // namespace polyglaze::compiler
