#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Reassociation: computes the index of each access anew, as a sum in one fixed order with its
/// constant last. After `simplify`, equal indices are then one value, so repeated loads merge; and
/// neighboring indices are one value plus constants, which fit in an instruction's offset. It does
/// the same for the coordinates that are clamped or wrapped on their way into an index.
void reassociate_indices(Program& program);

}  // namespace polyglaze::ir
