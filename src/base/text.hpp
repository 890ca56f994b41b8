#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Text helpers. None of them depends on the locale.

namespace polyglaze::base {

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string lower_case(std::string_view text);

/// Calls `visit` with each line of a text as editors save it: with or without a byte order mark,
/// and with any line ending. The text after the last line ending is a line too.
void for_each_line(std::string_view text, const std::function<void(std::string_view)>& visit);

/// A size for a message, such as "1.5 MiB".
std::string describe_bytes(std::uint64_t bytes);

/// The end of a message about a wrong name: "did you mean 'blur'?", or else the list of choices.
std::string suggest(std::string_view wrong, std::span<const std::string> choices);

template <class... Args>
void append_line(std::string& text, fmt::format_string<Args...> format, Args&&... args) {
    text += fmt::format(format, std::forward<Args>(args)...);
    text += '\n';
}

}  // namespace polyglaze::base
