#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Predictive commoning, for rows that are known only at run time: an innermost loop keeps what it
/// has computed from each row of a buffer, for the iterations that follow.
///
/// A loop down a column of an enlargement loads from a few rows, decodes the pixels and
/// interpolates along each row. That work is one function of the row's number, and the next
/// iteration mostly asks for the same rows, or for the following ones. So the function's results
/// stay in variables beside their row's number, and are computed only for a new row. No result
/// changes.
///
/// The loads from the row after the last are made at once, so that they have arrived when it is
/// needed. That row may not exist, so a row is kept only if its number is clamped on the way to
/// every load. The program's last clamp before a load must be to the buffer's rows.
///
/// It expects a simplified program, whose loop-invariant code has been hoisted.
void reuse_rows(Program& program);

}  // namespace polyglaze::ir
