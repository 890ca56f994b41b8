#pragma once

#include <fmt/format.h>

#include <utility>

#include "polyglaze/error.hpp"
#include "polyglaze/polyglaze.h"

// Converts exceptions to statuses, so that none crosses the C API.

namespace polyglaze::c {

pgz_status status_of(ErrorCode code) noexcept;

/// Makes the current exception this thread's last error, and returns its status. Call it inside a
/// `catch` block.
pgz_status record_current_exception() noexcept;

template <class Body>
pgz_status guarded(const Body& body) noexcept {
    try {
        body();
        return PGZ_OK;
    } catch (...) {
        return record_current_exception();
    }
}

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(ErrorCode::invalid_argument, fmt::format(format, std::forward<Args>(args)...));
}

/// Raises `cancelled` if the application's callback of that name returned false.
void cancel_unless(bool answer, const char* callback);

}  // namespace polyglaze::c
