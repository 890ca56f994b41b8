#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/spirv/words.hpp"

namespace polyglaze::compiler {

/// Turns a shader whose calls have all been inlined into scalar form.
/// Raises `unsupported` with the name of what it cannot express.
ir::Program lower(const spirv::Words& binary);

}  // namespace polyglaze::compiler
