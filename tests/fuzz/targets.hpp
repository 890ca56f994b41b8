#pragma once

#include <string_view>

namespace polyglaze::fuzz {

/// Gives any bytes to one of our parsers or translators. It may refuse them with an error of ours;
/// any other exception, and an internal error, is passed on.
void feed(std::string_view target, std::string_view bytes);

}  // namespace polyglaze::fuzz
