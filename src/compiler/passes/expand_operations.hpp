#pragma once

#include <span>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Replaces operations that a device lacks by formulas without branches, in scalars or in vectors.
/// These can be replaced:
/// - the trigonometric and hyperbolic functions and their inverses, to within a few units in the
///   last place of a float, also for doubles;
/// - `floor`, `ceil`, `trunc`, `round_even`, `ldexp`, `exponent`, and the conversions of halves'
///   bits, exactly;
/// - `fma`, exactly for floats. For doubles the product is rounded, as GLSL allows.
///
/// The formulas need `exp2` and `log2`, and the one for `fma` needs doubles. So do those for `sin`,
/// `cos` and `tan`, or else an exact `fma`. All count denormal numbers as zero.
void expand_operations(Program& program, std::span<const Op> missing, bool has_fast_doubles = true);

}  // namespace polyglaze::ir
