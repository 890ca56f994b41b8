#pragma once

#include <exception>

#include "polyglaze/error.hpp"

// A render takes an `Error` for a device's failure, and tries to make it good. But the
// application's callbacks may raise any error, even a `runtime::Fault` from a call of their own
// into the library. So each of them runs under a shield.

namespace polyglaze::image {

/// Carries an error past the code that would blame a device for it. Whoever began the render
/// rethrows what is nested.
struct CallbackException : std::exception, std::nested_exception {};

template <class Call>
auto shielded(const Call& call) {
    try {
        return call();
    } catch (const Error&) {
        throw CallbackException();
    }
}

}  // namespace polyglaze::image
