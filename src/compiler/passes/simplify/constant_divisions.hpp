#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Strength reduction: replaces quotients and remainders of `i32`s by a constant with
/// multiplications and shifts, after Granlund and Montgomery. The program must be scalar.
void reduce_constant_divisions(Program& program);

}  // namespace polyglaze::ir
