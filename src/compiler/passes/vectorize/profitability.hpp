#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Estimates whether vectorizing makes a program faster. Vectors save time on each statement whose
/// result differs between lanes. They lose time on each access whose lanes are not adjacent in
/// memory, as in a transposition, or where each invocation walks along a row of its own.
/// A program is also declined if the driver would take too long to build its vectorized form.
bool is_worth_vectorizing(const Program& program);

}  // namespace polyglaze::ir
