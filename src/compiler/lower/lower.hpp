#pragma once

#include "compiler/frontend/kernel/signature.hpp"
#include "compiler/frontend/spirv/words.hpp"
#include "compiler/ir/subgroups.hpp"

// Lowering: translates SPIR-V, whose calls have all been inlined, into the scalar IR.

namespace polyglaze::compiler {

/// Lowers a shader that the library has wrapped around a filter's code: a stage, or the expressions
/// of pragmas. Raises `unsupported` with the name of anything that the IR cannot express.
ir::Program lower(const spirv::Words& binary);

/// Lowers a user's compute kernel, for one variant of its arguments. It raises the same errors,
/// also for subgroup operations if the device has none.
ir::Program lower_kernel(const spirv::Words& binary, Signature signature, const Variant& variant,
                         const ir::SubgroupFeatures& subgroups = {});

/// Records in `signature` whether the kernel uses, writes and indexes each of its resources.
void record_resource_uses(const spirv::Words& binary, Signature& signature);

}  // namespace polyglaze::compiler
