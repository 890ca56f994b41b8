#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// How far computations are moved.
enum class Hoisting : std::uint8_t {
    /// Only out of innermost loops, and not out of branches, since a GPU has few registers.
    innermost,
    /// Likewise, except that divisions and square roots, which are worth a register, move as far as
    /// possible, and so does what they depend on.
    divisions,
    /// Out of as many loops as possible.
    whole_nests,
};

/// Loop-invariant code motion, which GL drivers often fail to do. Moves the computations that are
/// the same in every iteration of a loop to before that loop. That is safe even if the loop would
/// never have reached them, since every operation is defined for all operands.
void hoist_loop_invariants(Program& program, Hoisting hoisting);

}  // namespace polyglaze::ir
