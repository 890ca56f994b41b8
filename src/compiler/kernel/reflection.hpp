#pragma once

#include "compiler/kernel/signature.hpp"
#include "compiler/spirv/module.hpp"

namespace polyglaze::compiler {

/// The resources of a module that has been specialised, without their uses and their words.
/// Variables of a kind that is not supported are left out, and refused only if they are used.
Signature reflect_kernel(const spirv::Module& module);

/// The specialisation constants of one that has not.
std::vector<Formal> reflect_constants(const spirv::Module& module);

}  // namespace polyglaze::compiler
