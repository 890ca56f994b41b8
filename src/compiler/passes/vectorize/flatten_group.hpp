#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Makes the work group's first axis a multiple of `width`, so that it can be vectorized. If it is
/// none, the invocations are lined up along that axis in the order of their local index, followed
/// by some that do nothing. Each still sees its original coordinates.
void flatten_group(Program& program, std::uint32_t width);

}  // namespace polyglaze::ir
