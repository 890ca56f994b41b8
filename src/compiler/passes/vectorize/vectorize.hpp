#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Turns a work group with one axis into a single invocation that works on vectors, a lane for each
/// former one. What is the same for all lanes stays scalar, and paths that part become masks.
///
/// Idle lanes still load, so the program must keep its indices in range for any values. It may have
/// no atomics.
void vectorize(Program& program);

}  // namespace polyglaze::ir
