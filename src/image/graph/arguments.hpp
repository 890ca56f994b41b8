#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "image/graph/filter.hpp"
#include "image/graph/image_value.hpp"
#include "image/graph/uniform_scope.hpp"

namespace polyglaze::image {

struct Argument {
    std::string name;
    std::variant<std::vector<double>, ImageValue, std::string> value;  ///< A string names a choice.
};

/// A value for each of a filter's parameters, and a picture for each of its inputs.
struct Bindings {
    /// An optional parameter has only those that were given.
    std::map<std::string, std::vector<double>> numbers;
    std::map<std::string, ImageValue> pictures;
};

/// Checks the arguments against the filter, and fills in the defaults.
Bindings bind_arguments(const Filter& filter, const ImageValue& first_input,
                        const std::vector<Argument>& arguments);

/// The parameters as a filter's code sees them.
UniformScope uniforms_for(const Filter& filter, const Bindings& bindings);

}  // namespace polyglaze::image
