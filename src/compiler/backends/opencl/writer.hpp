#pragma once

#include "compiler/backends/kernel_code.hpp"
#include "compiler/ir/program.hpp"
#include "hal/description.hpp"

namespace polyglaze::compiler {

/// Writes a legalized program as a kernel in OpenCL C 1.2. The kernel holds no text of the user's,
/// not even a name. Raises `unsupported` if it needs a fence that the device lacks.
KernelCode write_opencl(const ir::Program& program, const hal::Description& device);

}  // namespace polyglaze::compiler
