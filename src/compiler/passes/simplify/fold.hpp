#pragma once

#include "compiler/ir/program.hpp"

// Simplifications that change no bit of any result.

namespace polyglaze::ir {

/// Folds constants, exact identities and branches on constants, cancels the terms of integer sums,
/// propagates copies, and eliminates common subexpressions, including repeated loads. It also takes
/// a vectorized program. What becomes needless is left for `remove_dead_code`.
void fold(Program& program);

/// For a scalar program: trivial phi elimination, `fold` and dead code elimination, repeated while
/// they enable each other.
void simplify(Program& program);

}  // namespace polyglaze::ir
