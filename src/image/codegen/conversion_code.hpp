#pragma once

#include <span>
#include <string>

#include "compute/built_shader.hpp"
#include "image/graph/graph.hpp"

// GLSL for the conversions of a pass. Each has a prefix for its names, and all need the functions
// of operations.glsl.

namespace polyglaze::image {

/// Where a conversion may rely on a range of 0..1 and on the precision of bytes.
struct ByteEnds {
    bool from = false;
    bool to = false;
};

/// Its uniforms and its lookups. `tables` has the name of the pass's input for each of its tables.
std::string conversion_declarations(const std::string& prefix, const Conversion& conversion,
                                    std::span<const std::string> tables);

/// An expression for `value` after the conversion.
std::string conversion_expression(const std::string& prefix, const Conversion& conversion,
                                  std::string value, const ByteEnds& bytes);

void bind_conversion(const std::string& prefix, const Conversion& conversion,
                     compute::ShaderArguments& arguments);

}  // namespace polyglaze::image
