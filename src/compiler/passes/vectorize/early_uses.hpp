#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Instruction scheduling, for a loop that computes several rows at once. Those rows share loads,
/// and computing them one after another would keep more of the loaded vectors alive than there are
/// registers. So in straight code that uses a load twice, this moves each computation on vectors up
/// to just after its last operand.
void use_loads_early(Program& program);

}  // namespace polyglaze::ir
