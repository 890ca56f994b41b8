#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Loop partitioning: splits a parallel loop into its *interior*, where no clamp of the index
/// changes anything and every guard of a store holds, and its two edges. The interior gets a copy
/// of the body without those tests, and runs whole vectors. Its last one overlaps the one before,
/// if repeating an iteration changes nothing. The edges share the original body, with at most
/// `edge_lanes` lanes.
///
/// Only a short body without loops is copied. In others the few scalar tests that each vector needs
/// cost next to nothing. The lane counts must have been chosen, and the invariants hoisted.
void partition_loops(Program& program, std::uint32_t edge_lanes);

}  // namespace polyglaze::ir
