#pragma once

#include "compiler/frontend/kernel/signature.hpp"
#include "compiler/frontend/spirv/module.hpp"

// Finds the parameters of a user's compute kernel in its SPIR-V.

namespace polyglaze::compiler {

/// The resources of a module that has been specialized, without their uses and the places of their
/// words. Variables of a kind that is not supported are left out, and refused only if they are
/// used.
Signature reflect_kernel(const spirv::Module& module);

/// The specialization constants of a module that has not been specialized.
std::vector<Formal> reflect_constants(const spirv::Module& module);

}  // namespace polyglaze::compiler
