#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "polyglaze/error.hpp"

namespace polyglaze::base {

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
    throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

/// Raises `error` again, saying what was being done: "blur, on opencl:1: out of memory".
[[noreturn]] inline void fail_within(std::string_view context, const Error& error) {
    fail(error.code(), "{}: {}", context, error.what());
}

}  // namespace polyglaze::base
