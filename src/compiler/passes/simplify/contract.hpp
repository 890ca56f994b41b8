#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Contraction: fuses each addition with the multiplication that feeds it, if `may_fuse` is set.
/// Then it turns the arithmetic fences into copies.
///
/// It is the first pass for a reproducible program, and no later one changes how a result is
/// rounded. So all copies of some code give the same bits, whether they are unrolled or vectorized,
/// and whatever they are fused with. Any other program for a GPU gets it only if its code goes to
/// an assembler.
void contract(Program& program, bool may_fuse);

}  // namespace polyglaze::ir
