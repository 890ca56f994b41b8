#pragma once

#include <cstddef>

#include "compiler/ir/program.hpp"

namespace polyglaze::compiler {

/// With more than 80 levels of nested statements, llvmpipe silently gives wrong results.
inline constexpr std::size_t max_nesting_on_llvmpipe = 72;

/// Rewrites a scalar program for a language that has `break` and `continue`, but no `goto`.
///
/// In the result each loop is the only statement of a block, and there are no other blocks. Each
/// jump goes to the innermost loop around it, which is a `continue`, or to that loop's block, which
/// is a `break`. Only a back end may take the result: it is no longer evident from its paths that
/// every value is set before it is read, so the verifier would reject it.
ir::Program with_structured_jumps(ir::Program program);

}  // namespace polyglaze::compiler
