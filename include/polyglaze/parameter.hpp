#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace polyglaze {

enum class NumberType { boolean, integer, unsigned_integer, real };

/// One `uniform` of a filter. A plain value, usable from any thread. Later releases may add fields
/// at the end.
struct Parameter {
    std::string name;
    std::string description;
    std::string type;  ///< As GLSL writes it: "float", "mat3", "ivec2[4]".
    NumberType number_type = NumberType::real;
    /// One number for each component: matrices by columns, arrays element by element.
    std::vector<double> defaults;
    double minimum = -std::numeric_limits<double>::infinity();
    double maximum = std::numeric_limits<double>::infinity();
    std::vector<std::string> choices = {};  ///< Names for the values 0, 1, 2 and so on, if any.
    /// Whether omitting the parameter has a meaning of its own, instead of giving `defaults`. An
    /// optional array may also be given with fewer elements.
    bool is_optional = false;
};

}  // namespace polyglaze
