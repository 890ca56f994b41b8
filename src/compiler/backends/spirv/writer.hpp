#pragma once

#include "compiler/backends/kernel_code.hpp"
#include "hal/description.hpp"

namespace polyglaze::compiler {

/// Writes a program that has been through `with_structured_jumps` as a compute shader. One that
/// draws has an invocation for each texel of the viewport.
KernelCode write_spirv(const ir::Program& program, const hal::Description& device,
                       ir::TypeSet native_types);

}  // namespace polyglaze::compiler
