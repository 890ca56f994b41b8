#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Trivial phi elimination, or copy propagation. Where a variable can hold only one value, its
/// readers get that value instead. SPIRV-Tools leaves such variables in loops that do not change
/// them, and there they would seem to differ between invocations. The copies become dead code.
void remove_trivial_phis(Program& program);

}  // namespace polyglaze::ir
