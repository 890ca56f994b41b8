#pragma once

#include "compiler/frontend/filter/description.hpp"

namespace polyglaze::compiler {

/// Finds out from a stage's code how large it is, how often it reads each input, and whether it
/// keeps opaque pixels opaque. On the way it proves that the code can be translated.
void analyze_stage(Stage& stage);

/// Whether an analyzed stage returns its one read of its one input, unchanged.
bool only_moves_pixels(const Stage& stage);

}  // namespace polyglaze::compiler
