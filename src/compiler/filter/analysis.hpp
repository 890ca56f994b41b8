#pragma once

#include "compiler/filter/description.hpp"

namespace polyglaze::compiler {

/// Finds out from a stage's code how large it is, how often it reads each input, and whether it
/// keeps opaque pixels opaque. On the way it proves that the code can be translated.
void analyse_stage(Stage& stage);

}  // namespace polyglaze::compiler
