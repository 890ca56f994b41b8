#pragma once

#include <fmt/format.h>

#include <exception>
#include <string>

#include "abi.hpp"

namespace polyglaze::halide {

/// Runs `work` and returns 0. If it raises an error, passes the message to `halide_error` and
/// returns `failure`.
template <class Work>
int report_errors(void* user_context, const char* doing, Failure failure, const Work& work) {
    std::string message;
    try {
        work();
        return 0;
    } catch (const std::exception& error) {
        message = fmt::format("Polyglaze could not {}: {}\n", doing, error.what());
    }
    // No lock of ours is held by now, since the application's handler may call us again.
    halide_error(user_context, message.c_str());
    return static_cast<int>(failure);
}

}  // namespace polyglaze::halide
