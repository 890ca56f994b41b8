#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "drivers/gl/state.hpp"

namespace polyglaze::gl {

/// Of a uniform that holds numbers, or of each element of an array.
struct UniformType {
    ScalarType scalar = ScalarType::none;
    std::uint32_t numbers = 0;
    bool is_matrix = false;
};

/// Knows scalars, vectors and square matrices of floats.
std::optional<UniformType> uniform_type(GLenum type);

/// The program must be in use.
void set_uniform(const Api& gl, GLint location, const UniformType& type, std::string_view bytes);

/// The uniforms of a program that Polyglaze wrote, looked up once.
///
/// Argument number N goes to the uniform `argumentN`, or else to the one with the location N. A
/// buffer goes to the binding N and a texture to the unit N, and a `vec2 argumentN_texel` gets the
/// size of that texture's texels.
class Parameters {
public:
    Parameters(const Api& gl, State& state, GLuint program);

    /// Takes any scalar, a vector of 32-bit scalars or doubles, or an array of them. A narrow
    /// integer is widened by the uniform's sign. The program must be in use.
    void set_value(const Api& gl, std::size_t argument, std::string_view bytes) const;

    void set_texel_size(const Api& gl, std::size_t argument, const hal::Texture& texture) const;

    /// Tells the vertex shader.
    void set_viewport(const Api& gl, const hal::Viewport& viewport) const;

private:
    struct Uniform {
        GLint location = -1;
        UniformType type;
        GLint texel_location = -1;
    };

    void add(const Api& gl, std::string_view name, GLenum type, GLint location);

    std::vector<Uniform> uniforms_;  // By argument.
    GLint viewport_location_ = -1;
};

}  // namespace polyglaze::gl
