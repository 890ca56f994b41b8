#pragma once

#include <optional>
#include <string_view>

#include "drivers/gl/api.hpp"
#include "polyglaze/kernel_parameter.hpp"

// Setting a uniform of any numeric type from its bytes.

namespace polyglaze::gl {

/// The type of a uniform that holds numbers, or of each element of such an array.
struct UniformType {
    ScalarType scalar = ScalarType::none;
    std::uint32_t numbers = 0;
    bool is_matrix = false;
};

/// Returns nothing unless the type is a scalar, a vector or a square matrix of floats.
std::optional<UniformType> uniform_type(GLenum type);

/// The uniform's program must be in use.
void set_uniform(const Api& gl, GLint location, const UniformType& type, std::string_view bytes);

}  // namespace polyglaze::gl
