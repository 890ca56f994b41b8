#pragma once

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "base/fail.hpp"

namespace polyglaze::os {

/// An environment variable's value. An empty one counts as unset.
inline std::optional<std::string> environment(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set any
    if (value == nullptr || *value == '\0') {
        return std::nullopt;
    }
    return value;
}

/// The same for a variable that holds a whole number of `units`. Raises `invalid_argument` if it
/// holds anything else.
inline std::optional<std::uint32_t> environment_number(const char* name, std::string_view units) {
    const std::optional<std::string> text = environment(name);
    if (!text) {
        return std::nullopt;
    }
    const char* const end = text->data() + text->size();
    std::uint32_t number = 0;
    const auto [stop, error] = std::from_chars(text->data(), end, number);
    if (error != std::errc() || stop != end) {
        base::fail(ErrorCode::invalid_argument, "{} is '{}'; it must be a whole number of {}", name,
                   *text, units);
    }
    return number;
}

}  // namespace polyglaze::os
