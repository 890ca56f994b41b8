#pragma once

#include <cstdint>
#include <vector>

#include "compiler/lower/numbers.hpp"

// GLSL's built-in functions, as formulas over the IR's operations.

namespace polyglaze::compiler {

/// Lowers a function of the GLSL.std.450 set, to scalars of the given types. `modf` and `frexp`
/// give their second result after their first. Raises `unsupported` for the functions that need a
/// fragment shader.
Numbers lower_builtin(std::uint32_t function, std::vector<Numbers> arguments,
                      const std::vector<ir::Scalar>& result_types);

}  // namespace polyglaze::compiler
