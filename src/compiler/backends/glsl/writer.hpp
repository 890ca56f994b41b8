#pragma once

#include "compiler/backends/glsl/target.hpp"
#include "compiler/backends/kernel_code.hpp"
#include "compiler/ir/program.hpp"

namespace polyglaze::compiler {

/// Writes a shader in any dialect from GLSL 1.20 and ES 1.00 on, and raises `unsupported` with what
/// the dialect lacks. No text of the user's goes into it.
KernelCode write_glsl(const ir::Program& program, const GlslTarget& target);

}  // namespace polyglaze::compiler
