#pragma once

#include "compiler/frontend/filter/description.hpp"

// What the planner needs to know about a stage, found from the stage's code.

namespace polyglaze::compiler {

/// Fills in how large a stage is, how much work it does, how often it reads each input, whether
/// it keeps opaque pixels opaque, and whether it only compares samples.
void analyze_stage(Stage& stage);

/// Whether an analyzed stage has one input, reads it once, and returns that pixel unchanged.
bool only_moves_pixels(const Stage& stage);

}  // namespace polyglaze::compiler
