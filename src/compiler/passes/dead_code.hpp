#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Dead code elimination. Removes the statements that cannot affect a buffer or a target, jumps to
/// where control would go anyway, and empty branches. A block that no jump leaves is replaced by
/// its statements.
void remove_dead_code(Program& program);

}  // namespace polyglaze::ir
