#pragma once

#include <set>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Memoization, for the vectorized loops with these labels. Some values are the same for all rows
/// of an image, or for all vectors of a row, but cannot be hoisted, because they differ from column
/// to column or from tap to tap. Such are the weights and positions of a resampling.
///
/// The first row, or a row's first vector, records them in tables in shared memory. The others skip
/// their computation, and replay the tables. If a table overflows, all compute. The program must
/// have a work group of one invocation.
void memoize(Program& program, const std::set<std::uint32_t>& vector_loops);

}  // namespace polyglaze::ir
