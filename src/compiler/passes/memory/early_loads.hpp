#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Software pipelining of loads, for a kernel with too few invocations to hide the memory's
/// latency. In each outermost counted loop, a load from a buffer is made one iteration before it is
/// needed. One inside a branch is made before that branch. The loads that move give at most
/// `max_scalars`, since each scalar takes a register while it waits.
///
/// Only a load whose index follows from the counter moves. It may then be made for an iteration
/// that never comes, so every index that the program computes must be inside its buffer.
void load_early(Program& program, std::uint32_t max_scalars);

}  // namespace polyglaze::ir
