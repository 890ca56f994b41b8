#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Loop-invariant code motion, which GL drivers often fail to do. Moves the computations that are
/// the same in every iteration of an innermost loop to before that loop. That is safe even if the
/// loop would never have reached them, since every operation is defined for all operands.
void hoist_loop_invariants(Program& program);

}  // namespace polyglaze::ir
