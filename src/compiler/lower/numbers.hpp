#pragma once

#include "compiler/dsl/math.hpp"

// Lowering writes its formulas with these types.

namespace polyglaze::compiler {

using ir::Number;
using ir::Numbers;

}  // namespace polyglaze::compiler
