#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Removes what cannot affect a buffer or a target, jumps to where control would go anyway, and
/// blocks that nothing jumps out of.
void tidy(Program& program);

/// Replaces each variable that can hold only one value by that value.
void bypass_idle_variables(Program& program);

}  // namespace polyglaze::ir
