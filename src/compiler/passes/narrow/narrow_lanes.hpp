#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Computes on stored samples of 8 or 16 bits instead of the floats that they are decoded to, so
/// that a vector has four or two times as many lanes, and a GPU decodes nothing. Every result keeps
/// its bits.
///
/// Where the decoding rises or falls strictly, minima, maxima and comparisons work on the samples.
/// Selections, variables and arrays pass samples on. A decoding and an encoding that amount to a
/// copy, a linear function or a threshold become that. Sums stay in floats, since they round there.
///
/// The program must be scalar and free of dead code. Afterward it has copies, repeated
/// decodings and dead code, which other passes remove.
void narrow_lanes(Program& program);

}  // namespace polyglaze::ir
