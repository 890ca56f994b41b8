#pragma once

#include <functional>
#include <string>

#include "compiler/backends/glsl/syntax.hpp"

namespace polyglaze::compiler {

/// Gives the line for a statement that computes, loads or stores, or for a barrier.
using PlainStatementWriter = std::function<std::string(const ir::Statement&)>;

/// Writes the statements of `main` without `goto`, which GLSL lacks.
std::string write_structured(const ir::Statements& body, const GlslSyntax& syntax,
                             const GlslTarget& target, const PlainStatementWriter& plain);

}  // namespace polyglaze::compiler
