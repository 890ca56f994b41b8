#pragma once

#include "compute/translate.hpp"
#include "image/codegen/pass_kernel.hpp"

// The entry to this folder's code generation. A pass is built directly in the IR, with its stages
// inlined from the form that they got when their filters were compiled. So neither glslang nor
// SPIRV-Tools has any part in it.

namespace polyglaze::image {

/// The unoptimized program of a pass, and the optimizations that it is written for.
compute::KernelProgram build_pass(const PassKernel& kernel);

}  // namespace polyglaze::image
