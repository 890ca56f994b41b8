#pragma once

#include <fmt/format.h>

#include <utility>

#include "polyglaze/error.hpp"
#include "polyglaze/polyglaze.h"

// Exceptions become statuses here, and go no farther.

namespace polyglaze::c {

pgz_status status_of(ErrorCode code) noexcept;

/// For a handler: makes the current exception this thread's last error.
pgz_status note_failure() noexcept;

template <class Body>
pgz_status guarded(const Body& body) noexcept {
    try {
        body();
        return PGZ_OK;
    } catch (...) {
        return note_failure();
    }
}

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
    throw Error(ErrorCode::invalid_argument, fmt::format(format, std::forward<Args>(args)...));
}

/// Takes what one of the application's callbacks returned.
void go_on_if(bool answer, const char* callback);

}  // namespace polyglaze::c
