#pragma once

#include <vector>

#include "compiler/ir/program.hpp"
#include "compiler/passes/legalize.hpp"
#include "compiler/passes/unroll/unroll.hpp"

// The optimization pipeline, which every kernel goes through on its way to a back end. To add an
// optimization, write it as a file in this folder and call it from the list in optimize.cpp.

namespace polyglaze::ir {

/// When to vectorize a program, provided that the device has vectors and `can_vectorize` allows it.
enum class Vectorize : std::uint8_t { never, if_profitable, always };

/// What the builder of a program asks of the optimization passes. The defaults suit any program.
struct Options {
    /// Whether to merge the invocations along the work group's second axis. See coarsen.hpp.
    bool coarsen = false;

    // For a GPU. See the files of those names in the folder `memory`.
    bool merges_accesses = false;
    bool reuses_rows = false;

    /// Whether a GPU may compute on stored samples, and keep tables of them in shared memory.
    bool optimizes_samples = false;

    Vectorize vectorize = Vectorize::if_profitable;

    /// Loops over taps are unrolled for each of these. See unroll.hpp.
    std::vector<LikelyValues> reaches;

    /// Whether the code between two arithmetic fences must round alike wherever it occurs, in this
    /// program and in any other. See simplify/contract.hpp.
    bool is_reproducible = false;

    /// How many loaded scalars may wait in registers for their use. See memory/early_loads.hpp.
    std::uint32_t early_loads = 0;
};

/// Runs the optimization passes in order, with a `checkpoint` before the first and after each.
/// `vector_width` is the number of lanes in the device's vectors, or 1.
void optimize(Program& program, const Options& options, const Features& features,
              std::uint32_t vector_width);

}  // namespace polyglaze::ir
