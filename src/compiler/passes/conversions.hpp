#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Replaces the result of two conversions that undo each other by the value that they started from:
/// two bit casts, or a float widened and narrowed again. The conversions themselves are left for
/// `remove_dead_code`.
void cancel_conversions(Program& program);

}  // namespace polyglaze::ir
