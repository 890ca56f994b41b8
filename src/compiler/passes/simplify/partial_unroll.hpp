#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Partial unrolling: puts a loop that does four iterations at a time before each short counted
/// loop that loads. It tests all four counts first, so that their loads can be in flight together.
/// The original loop does the iterations that are left. The program must be scalar.
void unroll_partially(Program& program);

}  // namespace polyglaze::ir
