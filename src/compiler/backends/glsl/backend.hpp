#pragma once

#include "compiler/backends/backend.hpp"

namespace polyglaze::compiler {

/// Writes compute and fragment shaders in any dialect from GLSL 1.20 and GLSL ES 1.00 on. It takes
/// no vectorized programs.
const Backend& glsl_backend();

}  // namespace polyglaze::compiler
