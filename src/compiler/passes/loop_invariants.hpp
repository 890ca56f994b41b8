#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Moves what is the same in every turn of an innermost loop to before that loop. GL drivers often
/// fail to. It is safe also for a loop with no turns, since every operation is defined everywhere.
void hoist_loop_invariants(Program& program);

}  // namespace polyglaze::ir
