#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <new>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "polyglaze/error.hpp"

namespace polyglaze::cli {

/// A usage error, which ends the program with exit status 2.
template <class... Values>
Error usage_error(fmt::format_string<Values...> format, Values&&... values) {
    return {ErrorCode::invalid_argument, fmt::format(format, std::forward<Values>(values)...)};
}

inline bool is_usage_error(const std::exception& error) {
    const auto* const known = dynamic_cast<const Error*>(&error);
    return known != nullptr && known->code() == ErrorCode::invalid_argument;
}

/// `exec` could not start the program. `status` is the exit status that a shell would give.
struct CannotStart : std::runtime_error {
    CannotStart(const std::string& message, bool is_absent)
        : std::runtime_error(message), status(is_absent ? 127 : 126) {}

    int status;
};

inline Error cannot_read(const std::filesystem::path& path, std::string_view reason) {
    return {ErrorCode::io, fmt::format("cannot read '{}': {}", path.string(), reason)};
}

inline Error cannot_write(const std::filesystem::path& path, std::string_view reason) {
    return {ErrorCode::io, fmt::format("cannot write '{}': {}", path.string(), reason)};
}

inline const char* message_of(const std::exception& error) {
    return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

inline void print_error(const char* message) {
    std::fprintf(stderr, "polyglaze: %s\n", message);
}

/// Why the last system call failed.
inline std::string system_reason() {
    return std::generic_category().message(errno);
}

}  // namespace polyglaze::cli
