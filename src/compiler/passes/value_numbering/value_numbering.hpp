#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Global value numbering: replaces each value by a constant or an earlier value that always has
/// the same bits, also if both come through loops, variables and arrays. So the channels of a grey
/// image are computed once, and the least of alphas that are all 1 is not computed at all. The
/// statements that become needless are left for `remove_dead_code`.
///
/// The program must be scalar, for a CPU, and have a work group of one invocation.
void merge_equal_values(Program& program);

}  // namespace polyglaze::ir
