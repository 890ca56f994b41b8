#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Thread coarsening: merges the rows of the work group, so that each invocation does the work of
/// all those along the second axis, and that axis shrinks to 1.
///
/// What is the same for all rows (loop counters, weights, offsets) is computed once. The rest is
/// computed once for each row, interleaved. Where the rows' control flow can diverge, they run one
/// after the other, so there must be no barrier in such code.
void coarsen(Program& program);

}  // namespace polyglaze::ir
