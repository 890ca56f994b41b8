#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "polyglaze/error.hpp"

// Helpers for raising `Error`.

namespace polyglaze::base {

/// Raises an error with a formatted message.
template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
    throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

/// Whether trying again would only fail in the same way.
constexpr bool is_permanent(ErrorCode code) {
    return code == ErrorCode::invalid_filter || code == ErrorCode::unsupported ||
           code == ErrorCode::limit_exceeded || code == ErrorCode::build_failed;
}

/// Prefixes an error's message with what was being done: "blur, on opencl:1: out of memory".
inline Error error_within(std::string_view context, const Error& error) {
    return {error.code(), fmt::format("{}: {}", context, error.what())};
}

[[noreturn]] inline void fail_within(std::string_view context, const Error& error) {
    throw error_within(context, error);
}

}  // namespace polyglaze::base
