#pragma once

#include "compiler/ir/program.hpp"
#include "compiler/passes/vectorize/lane_counts.hpp"

namespace polyglaze::ir {

/// Replaces a value that depends only on one byte and on uniforms by a lookup in a table of 256
/// entries, where that is cheaper on a CPU with these registers. The work group first fills its
/// tables by a copy of the code that they replace, so every result keeps its bits.
///
/// The program must be scalar, for a CPU, have a work group of one invocation, and be free of dead
/// code. Afterward it may have equal tables and dead code, which other passes remove.
void tabulate_byte_functions(Program& program, const VectorRegisters& registers);

}  // namespace polyglaze::ir
