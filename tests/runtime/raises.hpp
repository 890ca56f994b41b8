#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "polyglaze/error.hpp"

namespace polyglaze::test {

/// Whether `call` raises an `Error` with this code, whose message contains `words`.
inline testing::AssertionResult raises(ErrorCode code, std::string_view words,
                                       const std::function<void()>& call) {
    try {
        call();
    } catch (const Error& error) {
        const std::string_view message = error.what();
        const bool right = error.code() == code && message.find(words) != std::string_view::npos;
        return testing::AssertionResult(right)
               << "it raised code " << static_cast<int>(error.code()) << ": " << message;
    }
    return testing::AssertionFailure() << "it raised nothing";
}

}  // namespace polyglaze::test
