#pragma once

#include <string_view>

namespace polyglaze::compiler {

/// Raises `limit_exceeded` if preprocessed code is nested too deeply, or has too many of something
/// on which glslang spends more than a proportionate time.
void require_tame_shape(std::string_view code);

}  // namespace polyglaze::compiler
