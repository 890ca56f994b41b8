#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Adds and subtracts stored samples as integers, in 16-bit lanes for bytes, where the result is
/// rounded to a sample again. The floats are then near whole levels, and their rounding errors are
/// proven too small to change the sample. Minima, maxima, magnitudes, selections and whole factors
/// may take part. A fraction may not, since it could leave a result halfway between two levels.
///
/// If that is so only for some values of the uniforms, such as a gain of 1 or one choice among
/// several operations, the parallel loop gets a second version for those.
///
/// The program must be scalar and for a CPU, and its invariants must have been hoisted. Afterward
/// it has dead code.
void sum_samples_as_integers(Program& program);

}  // namespace polyglaze::ir
