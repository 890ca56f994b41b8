#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Makes each invocation do the work of `lanes` of them, in a work group that much narrower.
///
/// What is the same for all lanes (loop counters, weights, offsets) is computed once, and the rest
/// once for each lane, side by side. Where the lanes' paths can part, they run one after the other.
/// `lanes` must divide the group's width.
void merge_lanes(Program& program, std::uint32_t lanes);

}  // namespace polyglaze::ir
