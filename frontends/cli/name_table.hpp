#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

namespace polyglaze::cli {

/// A value of an option, and the words that stand for it on the command line.
template <class Value>
struct NamedValue {
    std::vector<std::string_view> names;  ///< The first is the usual one.
    Value value;
};

template <class Value>
using NameTable = std::vector<NamedValue<Value>>;

template <class Value>
std::optional<Value> find_named(const NameTable<Value>& table, std::string_view name) {
    for (const auto& [names, value] : table) {
        if (std::ranges::count(names, name) != 0) {
            return value;
        }
    }
    return std::nullopt;
}

}  // namespace polyglaze::cli
