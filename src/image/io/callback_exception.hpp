#pragma once

#include <exception>

#include "polyglaze/error.hpp"

// A render treats an `Error` as a device's failure, and tries to recover from it. But the
// application's callbacks may raise any error, even a `runtime::Fault` from a call of their own
// into the library. So their errors are wrapped in another type on the way out.

namespace polyglaze::image {

/// Carries an error past the code that would blame a device for it. The function that began the
/// render rethrows the nested error.
struct CallbackException : std::exception, std::nested_exception {};

/// Calls the application's code, and wraps any `Error` that it raises.
template <class Call>
auto run_callback(const Call& call) {
    try {
        return call();
    } catch (const Error&) {
        throw CallbackException();
    }
}

/// Does some work that calls `run_callback`, and raises a wrapped error as it was.
template <class Work>
auto unwrapping_callback_errors(const Work& work) {
    try {
        return work();
    } catch (const CallbackException& wrapped) {
        wrapped.rethrow_nested();
    }
}

}  // namespace polyglaze::image
