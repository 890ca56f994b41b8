#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Replaces each quotient and square root of floats by an approximation and Newton steps. The
/// result is correctly rounded, or within 2 ulp if the dividend or radicand is below 2^-100. A
/// GPU's own operations branch for such operands, so the latencies of several cannot overlap.
void straighten_divisions(Program& program);

}  // namespace polyglaze::ir
