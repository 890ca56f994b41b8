#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Removes what cannot affect a buffer or a target, jumps to where control would go anyway, and
/// blocks that nothing jumps out of.
void remove_dead_code(Program& program);

}  // namespace polyglaze::ir
