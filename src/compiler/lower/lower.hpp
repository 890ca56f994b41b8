#pragma once

#include "compiler/frontend/kernel/signature.hpp"
#include "compiler/frontend/spirv/words.hpp"
#include "compiler/ir/program.hpp"

namespace polyglaze::compiler {

/// Turns a shader whose calls have all been inlined into scalar form.
/// Raises `unsupported` with the name of what it cannot express.
ir::Program lower(const spirv::Words& binary);

/// The same for a user's compute kernel.
ir::Program lower_kernel(const spirv::Words& binary, Signature signature, const Variant& variant);

/// Fills in how a kernel uses each of its resources.
void note_uses(const spirv::Words& binary, Signature& signature);

}  // namespace polyglaze::compiler
