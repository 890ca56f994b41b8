#pragma once

#include <string_view>
#include <vector>

#include "drivers/gl/program/arguments.hpp"
#include "drivers/gl/program/uniforms.hpp"

// Binding the arguments of a program that our compiler or Halide's generated.

namespace polyglaze::gl {

/// The uniforms of a generated program, looked up once.
///
/// A value that is argument number N goes to the uniform `argumentN`, or else to the uniform with
/// the location N. A buffer goes to the binding N. A texture goes to the unit N, and a uniform
/// `vec2 argumentN_texel` gets the size of its texels.
class GeneratedInterface {
public:
    GeneratedInterface(const Api& gl, State& state, GLuint program);

    /// A value may be any scalar, a vector of 32-bit scalars or doubles, or an array of them. A
    /// narrow integer is extended according to the uniform's sign. The program must be in use.
    void bind(const Api& gl, State& state, const Arguments& arguments) const;

    /// Passes the viewport to our vertex shader.
    void set_viewport(const Api& gl, const hal::Viewport& viewport) const;

private:
    struct Uniform {
        GLint location = -1;
        UniformType type;
        GLint texel_location = -1;
    };

    void add(const Api& gl, std::string_view name, GLenum type, GLint location);
    void set_value(const Api& gl, std::size_t argument, std::string_view bytes) const;
    void set_texel_size(const Api& gl, std::size_t argument, const hal::Texture& texture) const;

    std::vector<Uniform> uniforms_;  // Indexed by argument.
    GLint viewport_location_ = -1;
};

}  // namespace polyglaze::gl
