#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Replaces each variable that only passes one value on by that value. SPIRV-Tools leaves such
/// variables in loops that do not change them, where they would seem to differ between lanes.
void remove_trivial_phis(Program& program);

}  // namespace polyglaze::ir
