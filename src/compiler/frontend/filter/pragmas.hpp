#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/filter/source.hpp"

// Extracts the pragmas from a filter's source.

namespace polyglaze::compiler {

/// `name(argument, ...)`.
struct Call {
    std::string name;
    std::vector<std::string> arguments;
};

/// Gives nothing unless `text` is exactly one call.
std::optional<Call> parse_call(std::string_view text);

struct Pragma {
    int line = 0;
    Call call;
};

/// Preprocesses a filter, and returns the pragmas that are in force, with their macros expanded.
/// Refuses the keywords and names that a filter may not use.
std::vector<Pragma> read_pragmas(const FilterSource& source);

}  // namespace polyglaze::compiler
