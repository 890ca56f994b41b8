#pragma once

#include <string_view>

namespace polyglaze::compiler {

/// Raises `limit_exceeded` if its macros would make too much of a source, without expanding them.
void require_tame_macros(std::string_view source);

}  // namespace polyglaze::compiler
