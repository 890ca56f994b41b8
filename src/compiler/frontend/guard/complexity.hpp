#pragma once

#include <string_view>

namespace polyglaze::compiler {

/// Raises `limit_exceeded` if preprocessed code is nested too deeply, or has too many of something
/// for which glslang needs more than linear time.
void require_bounded_complexity(std::string_view code);

}  // namespace polyglaze::compiler
