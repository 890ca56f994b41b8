#pragma once

#include <functional>
#include <string>

#include "compiler/backends/glsl/syntax.hpp"

namespace polyglaze::compiler {

/// Returns the line for a statement that is not control flow.
using SimpleStatementWriter = std::function<std::string(const ir::Statement&)>;

/// Writes the statements of `main`, which have been through `with_structured_jumps`.
std::string write_structured(const ir::Statements& body, const GlslSyntax& syntax,
                             const GlslDialect& dialect, const SimpleStatementWriter& write_simple);

}  // namespace polyglaze::compiler
