#pragma once

#include <span>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// The range of values that one word of a launch's uniforms is expected to have.
struct LikelyValues {
    std::uint32_t word = 0;  ///< The uniform's `Array::slot`, plus the index of the component.
    std::uint32_t least = 0;
    std::uint32_t most = 0;
};

/// Unrolls loops over taps: loops that read a line buffer and write only local arrays. The taps
/// then have constant offsets, which lets the rows of a coarsened program share their loads.
///
/// A loop that depends on one of the `reaches` is unrolled on the guess that its bound has the same
/// value. It gets a version for each likely value, or one for them all that keeps the exit tests. A
/// test at run time chooses among these and the original loop, so changing a reach needs no new
/// program.
///
/// Only what `evaluate_exactly` knows is folded, so every version gives the same bits.
void unroll_taps(Program& program, std::span<const LikelyValues> reaches);

/// Unrolls each short loop whose number of iterations is a constant. The local arrays that it
/// indexes by its counter can then be held in registers.
void unroll_constant_loops(Program& program);

}  // namespace polyglaze::ir
