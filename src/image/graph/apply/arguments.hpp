#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "image/graph/apply/uniform_scope.hpp"
#include "image/graph/filter.hpp"
#include "image/graph/image_value.hpp"

// Checks what a caller passes to a filter against the filter's parameters and inputs.

namespace polyglaze::image {

struct Argument {
    std::string name;
    std::variant<std::vector<double>, ImageValue, std::string> value;  ///< A string names a choice.
    Formulas formulas = {};  ///< For numbers that follow from a prepared pipeline's variables.
};

/// A value for each of a filter's parameters, and an image for each of its inputs.
struct Bindings {
    /// An optional parameter has only the numbers that were given.
    std::map<std::string, Numbers> numbers;
    std::map<std::string, ImageValue> images;
};

/// Whether the parameter's type and range allow that number as a component.
bool is_valid_for(const Parameter& parameter, double number);

/// Checks the arguments against the filter, and fills in the defaults.
Bindings bind_arguments(const Filter& filter, const ImageValue& first_input,
                        const std::vector<Argument>& arguments);

/// The parameters as a filter's code sees them.
UniformScope uniforms_for(const Filter& filter, const Bindings& bindings);

}  // namespace polyglaze::image
