#pragma once

#include "compiler/backends/spirv/builder.hpp"
#include "compiler/ir/program.hpp"

namespace polyglaze::compiler {

/// Writes a subgroup statement, and returns its results.
SpirvValues write_subgroup_operation(SpirvBuilder& builder, const ir::Statement& statement,
                                     const SpirvValues& operands);

}  // namespace polyglaze::compiler
