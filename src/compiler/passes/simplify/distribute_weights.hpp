#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Rewrites `sum + weight * (a + b)`, where `a` and `b` are fenced as taps are, so that contraction
/// makes it two multiply-adds instead of an addition and one. That is as many instructions, but on
/// a GPU the same channel of two pixels lies in the same bank of registers, so adding them takes
/// twice as long.
///
/// It changes how results are rounded, so it goes just before contraction.
void distribute_weights(Program& program);

}  // namespace polyglaze::ir
