#pragma once

#include "compiler/frontend/spirv/module.hpp"

namespace polyglaze::spirv {

/// Makes every local and global variable without an initializer start as zero, on each call of the
/// entry point. Inlined into a loop, a variable would otherwise keep its value from the previous
/// iteration.
void zero_fill_variables(Module& module);

}  // namespace polyglaze::spirv
