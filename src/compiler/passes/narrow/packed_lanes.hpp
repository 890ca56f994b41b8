#pragma once

#include "compiler/passes/legalize.hpp"

namespace polyglaze::ir {

/// Moves minima and maxima of 8- and 16-bit integers into words, with the selections, variables
/// and local arrays that connect them. If the device has operations on pairs, two channels that go
/// through the same steps share each word and each instruction. Every result keeps its bits.
///
/// The program must be scalar and for a GPU. Afterward it has repeated computations and dead code.
void pack_lanes(Program& program, const Features& features);

}  // namespace polyglaze::ir
