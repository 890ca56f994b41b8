#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Makes each quotient of floats exact if it should be a whole number. GLSL and OpenCL allow
/// division to be off by 2.5 ulp, which breaks `mod(x, 7.0)` at multiples of 7.
void guard_divisions(Program& program);

}  // namespace polyglaze::ir
