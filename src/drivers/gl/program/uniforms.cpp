#include "drivers/gl/program/uniforms.hpp"

#include <algorithm>
#include <array>

namespace polyglaze::gl {
namespace {

/// GL's types for 1 to 4 components of each scalar type.
constexpr std::array<std::pair<ScalarType, std::array<GLenum, 4>>, 5> vector_types{{
    {ScalarType::f32, {GL_FLOAT, GL_FLOAT_VEC2, GL_FLOAT_VEC3, GL_FLOAT_VEC4}},
    {ScalarType::f64, {GL_DOUBLE, GL_DOUBLE_VEC2, GL_DOUBLE_VEC3, GL_DOUBLE_VEC4}},
    {ScalarType::i32, {GL_INT, GL_INT_VEC2, GL_INT_VEC3, GL_INT_VEC4}},
    {ScalarType::u32,
     {GL_UNSIGNED_INT, GL_UNSIGNED_INT_VEC2, GL_UNSIGNED_INT_VEC3, GL_UNSIGNED_INT_VEC4}},
    {ScalarType::boolean, {GL_BOOL, GL_BOOL_VEC2, GL_BOOL_VEC3, GL_BOOL_VEC4}},
}};

template <class Scalar>
using Setter = void (*)(GLint, GLsizei, const Scalar*);

template <class Scalar>
void set_vectors(const std::array<Setter<Scalar>, 4>& setters, GLint location,
                 std::uint32_t components, std::string_view bytes) {
    const auto count = static_cast<GLsizei>(bytes.size() / (components * sizeof(Scalar)));
    setters.at(components - 1)(location, count, reinterpret_cast<const Scalar*>(bytes.data()));
}

}  // namespace

std::optional<UniformType> uniform_type(GLenum type) {
    for (const auto& [scalar, by_size] : vector_types) {
        if (const auto* found = std::ranges::find(by_size, type); found != by_size.end()) {
            return UniformType{scalar, static_cast<std::uint32_t>(found - by_size.begin()) + 1};
        }
    }
    if (type >= GL_FLOAT_MAT2 && type <= GL_FLOAT_MAT4) {
        const std::uint32_t order = type - GL_FLOAT_MAT2 + 2;
        return UniformType{ScalarType::f32, order * order, true};
    }
    return std::nullopt;
}

void set_uniform(const Api& gl, GLint location, const UniformType& type, std::string_view bytes) {
    const std::uint32_t numbers = type.numbers;
    if (type.is_matrix) {
        const std::array setters{gl.UniformMatrix2fv, gl.UniformMatrix3fv, gl.UniformMatrix4fv};
        const auto count = static_cast<GLsizei>(bytes.size() / (numbers * sizeof(GLfloat)));
        const std::size_t by_order = numbers / 8;  // 4, 9 and 16 give 0, 1 and 2.
        setters.at(by_order)(location, count, GL_FALSE,
                             reinterpret_cast<const GLfloat*>(bytes.data()));
    } else if (type.scalar == ScalarType::f32) {
        set_vectors<GLfloat>({gl.Uniform1fv, gl.Uniform2fv, gl.Uniform3fv, gl.Uniform4fv}, location,
                             numbers, bytes);
    } else if (type.scalar == ScalarType::f64) {
        set_vectors<GLdouble>({gl.Uniform1dv, gl.Uniform2dv, gl.Uniform3dv, gl.Uniform4dv},
                              location, numbers, bytes);
    } else if (type.scalar == ScalarType::u32) {
        set_vectors<GLuint>({gl.Uniform1uiv, gl.Uniform2uiv, gl.Uniform3uiv, gl.Uniform4uiv},
                            location, numbers, bytes);
    } else {
        set_vectors<GLint>({gl.Uniform1iv, gl.Uniform2iv, gl.Uniform3iv, gl.Uniform4iv}, location,
                           numbers, bytes);
    }
}

}  // namespace polyglaze::gl
