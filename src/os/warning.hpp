#pragma once

#include <string_view>

namespace polyglaze::os {

/// Prints a line on standard error, for a failure that no call can return. If that stream is
/// closed, full or a broken pipe, the line is lost and the process goes on.
void print_warning(std::string_view text) noexcept;

}  // namespace polyglaze::os
