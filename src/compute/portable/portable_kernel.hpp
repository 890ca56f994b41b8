#pragma once

#include "compiler/frontend/kernel/compile.hpp"
#include "compute/kernel.hpp"

namespace polyglaze::compute {

/// A compute shader in GLSL or SPIR-V, which our compiler translates for each device.
KernelPtr load_portable_kernel(runtime::Cache& cache, compiler::KernelSource source,
                               std::string name);

}  // namespace polyglaze::compute
