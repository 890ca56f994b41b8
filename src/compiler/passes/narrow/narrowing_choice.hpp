#pragma once

#include <set>

#include "compiler/passes/narrow/code_flow.hpp"

namespace polyglaze::ir {

/// The cost model of narrow lanes. It excludes from `flow` the carriers that would cost more as
/// codes than as floats, such as the line buffer of a blur, whose every tap would need decoding.
///
/// Returns the integers and booleans that are best computed from codes directly: by their
/// function's short form, or by a comparison of two codes.
std::set<Value> choose_narrowing(const Program& program, CodeFlow& flow, CodeFunctions& functions);

}  // namespace polyglaze::ir
