#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// If-conversion: where both sides of a branch are short and only compute, it runs both and selects
/// the results. Vectors then need no masks there, and the computations can leave loops.
/// `sink_into_branches` brings a branch back where the condition proves to be uniform.
void convert_branches_to_selects(Program& program);

}  // namespace polyglaze::ir
