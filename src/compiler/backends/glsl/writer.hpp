#pragma once

#include "compiler/backends/glsl/dialect.hpp"
#include "compiler/backends/kernel_code.hpp"
#include "compiler/ir/program.hpp"

namespace polyglaze::compiler {

/// Writes a legalized program as a shader. Raises `unsupported`, naming what the dialect lacks.
/// The shader holds no text of the user's, not even a name.
KernelCode write_glsl(const ir::Program& program, const GlslDialect& dialect);

}  // namespace polyglaze::compiler
