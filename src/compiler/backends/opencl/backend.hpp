#pragma once

#include "compiler/backends/backend.hpp"

namespace polyglaze::compiler {

/// Writes OpenCL C 1.2. It takes vectorized programs with a width of 4, 8 or 16.
const Backend& opencl_backend();

}  // namespace polyglaze::compiler
