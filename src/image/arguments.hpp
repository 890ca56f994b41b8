#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "image/filter.hpp"
#include "image/graph.hpp"

namespace polyglaze::image {

struct Argument {
    std::string name;
    std::variant<std::vector<double>, Picture> value;
};

/// A value for each of a filter's parameters, and a picture for each of its inputs.
struct Bindings {
    std::map<std::string, std::vector<double>> numbers;
    std::map<std::string, Picture> pictures;
};

/// Checks the arguments against the filter, and fills in the defaults.
Bindings bind_arguments(const Filter& filter, const Picture& first_input,
                        const std::vector<Argument>& arguments);

}  // namespace polyglaze::image
