#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "polyglaze/error.hpp"

namespace polyglaze::test {

/// Whether the action raises an Error with one of the codes, and with all the words in its message,
/// in any case.
inline testing::AssertionResult raises(const std::function<void()>& action,
                                       const std::vector<ErrorCode>& codes,
                                       const std::vector<std::string>& words = {}) {
    try {
        action();
    } catch (const Error& error) {
        const auto is_said = [&](const std::string& word) {
            return strcasestr(error.what(), word.c_str()) != nullptr;
        };
        const bool is_right =
            std::ranges::count(codes, error.code()) > 0 && std::ranges::all_of(words, is_said);
        return testing::AssertionResult(is_right)
               << "it raised " << error_code_name(error.code()) << ": " << error.what();
    }
    return testing::AssertionFailure() << "it raised nothing";
}

}  // namespace polyglaze::test
