#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// A CPU's vector registers.
struct VectorRegisters {
    std::uint32_t words = 1;  ///< The 32-bit lanes of each.
    std::uint32_t count = 16;
};

/// Chooses the number of lanes of each parallel loop, and puts it in the loop's `target`.
///
/// A vector of the loop's widest data fills at least one register. It fills two or four if the
/// registers suffice and the code stays short, so that the scalar work of an iteration, such as
/// finding a tap, serves more lanes. A loop stays scalar if it cannot be vectorized, or if its
/// masks would take too long to compile.
void choose_lane_counts(Program& program, const VectorRegisters& registers);

}  // namespace polyglaze::ir
