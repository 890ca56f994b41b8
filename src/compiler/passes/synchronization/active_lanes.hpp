#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Gives each ballot, shuffle and subgroup barrier the mask of its active lanes, as one more
/// operand. This is for subgroups of 32 whose lanes may run independently, as NVIDIA's do since
/// Volta. There nothing brings lanes together again after a branch, except an instruction that
/// names them in its mask.
///
/// So the program keeps track: a ballot before each branch tells which lanes take which side, and a
/// lane that leaves by a jump first takes part in a ballot that tells the others so. Code with no
/// subgroup statement in it or after it stays as it is.
void track_active_lanes(Program& program);

}  // namespace polyglaze::ir
