#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Makes each invocation do the work of all those along the work group's second axis, its lanes.
///
/// What is the same for all lanes (loop counters, weights, offsets) is computed once, and the rest
/// once for each lane, side by side. Where the lanes' paths can part, they run one after the other.
void coarsen(Program& program);

}  // namespace polyglaze::ir
