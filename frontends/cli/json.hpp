#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace polyglaze::cli {

using Json = nlohmann::ordered_json;

inline void print_json(const Json& json) {
    // A driver's names and a filter's comments need not be valid UTF-8.
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace polyglaze::cli
