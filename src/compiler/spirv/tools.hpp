#pragma once

#include <string>

#include "compiler/spirv/words.hpp"

// The calls into SPIRV-Tools.

namespace polyglaze::spirv {

/// Joins modules by their linkage decorations.
Words link(const std::vector<Words>& modules);

/// Inlines every call, turns variables into SSA values where it can, and drops what is unused.
/// It leaves arithmetic as it was written.
Words inline_and_simplify(const Words& module);

std::string disassemble(const Words& module);

}  // namespace polyglaze::spirv
