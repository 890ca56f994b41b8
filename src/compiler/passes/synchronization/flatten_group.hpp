#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Lines up a work group's invocations along its first axis, in the order of their local index, so
/// that subgroups can span its rows. Each still sees its original coordinates. Invocations that do
/// nothing follow, up to a multiple of `width`.
void flatten_group(Program& program, std::uint32_t width);

}  // namespace polyglaze::ir
