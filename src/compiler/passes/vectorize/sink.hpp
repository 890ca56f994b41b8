#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Code sinking, for a vectorized program. It turns selections of vectors by a scalar condition
/// into branches, merges branches on the same condition, and moves the statements that only one
/// side of a branch needs into that side. So a tap whose weight is zero costs one scalar test, and
/// the indices of a gather are computed only if the access is not contiguous.
void sink_into_branches(Program& program);

}  // namespace polyglaze::ir
