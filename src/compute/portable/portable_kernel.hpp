#pragma once

#include "compiler/frontend/kernel/compile.hpp"
#include "compute/kernel.hpp"

namespace polyglaze::compute {

/// Makes a kernel from a compute shader in GLSL or SPIR-V. Our compiler translates it for each
/// device that needs it.
KernelPtr load_portable_kernel(runtime::Cache& cache, compiler::KernelSource source,
                               std::string name);

}  // namespace polyglaze::compute
