#pragma once

#include "compiler/backends/backend.hpp"

namespace polyglaze::compiler {

/// Writes PTX, the assembly language of NVIDIA's GPUs, for Maxwell (sm_50) and all that came later.
const Backend& ptx_backend();

}  // namespace polyglaze::compiler
