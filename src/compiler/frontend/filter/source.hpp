#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.hpp"

namespace polyglaze::compiler {

/// A filter's text, line by line. Lines count from 1.
class FilterSource {
public:
    /// Takes text as editors save it: with or without a byte order mark, and any line ending.
    FilterSource(std::string_view text, std::string_view name);

    const std::string& name() const { return name_; }
    const std::vector<std::string>& lines() const { return lines_; }

    /// The comment at the top of the file.
    std::string summary() const;

    /// The line that seems to declare a uniform, or 1. This is a guess, for comments and messages.
    int line_of_uniform(std::string_view name) const;

    /// The comment at the end of a line, or else the one right above it.
    std::string comment_for(int line) const;

    template <class... Args>
    [[noreturn]] void fail_at(int line, ErrorCode code, fmt::format_string<Args...> format,
                              Args&&... args) const {
        base::fail(code, "{}:{}: {}", name_, line,
                   fmt::format(format, std::forward<Args>(args)...));
    }

private:
    std::string name_;
    std::vector<std::string> lines_;
};

}  // namespace polyglaze::compiler
