#pragma once

#include <string_view>

namespace polyglaze::compiler {

/// Raises `limit_exceeded` if expanding the macros of a source would give too many tokens. It only
/// counts, and expands nothing.
void require_bounded_macros(std::string_view source);

}  // namespace polyglaze::compiler
