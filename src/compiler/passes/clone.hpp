#pragma once

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {

/// A copy of a statement that may stand beside the original: it has new values for all that it
/// sets, and new labels. No jump may leave the statement.
Statement clone(Emitter& emitter, const Statement& original);

}  // namespace polyglaze::ir
