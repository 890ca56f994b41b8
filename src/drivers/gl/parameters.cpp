#include "drivers/gl/parameters.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace polyglaze::gl {
namespace {

constexpr std::string_view argument_prefix = "argument";

/// Each scalar type with its vectors.
constexpr std::array<std::pair<ScalarType, std::array<GLenum, 4>>, 5> families{{
    {ScalarType::f32, {GL_FLOAT, GL_FLOAT_VEC2, GL_FLOAT_VEC3, GL_FLOAT_VEC4}},
    {ScalarType::f64, {GL_DOUBLE, GL_DOUBLE_VEC2, GL_DOUBLE_VEC3, GL_DOUBLE_VEC4}},
    {ScalarType::i32, {GL_INT, GL_INT_VEC2, GL_INT_VEC3, GL_INT_VEC4}},
    {ScalarType::u32,
     {GL_UNSIGNED_INT, GL_UNSIGNED_INT_VEC2, GL_UNSIGNED_INT_VEC3, GL_UNSIGNED_INT_VEC4}},
    {ScalarType::boolean, {GL_BOOL, GL_BOOL_VEC2, GL_BOOL_VEC3, GL_BOOL_VEC4}},
}};

template <class Signed, class Unsigned>
GLint widened(std::string_view bytes, bool is_signed) {
    Unsigned bits = 0;
    std::memcpy(&bits, bytes.data(), sizeof bits);
    return is_signed ? static_cast<GLint>(static_cast<Signed>(bits)) : static_cast<GLint>(bits);
}

template <class Scalar>
using Setter = void (*)(GLint, GLsizei, const Scalar*);

template <class Scalar>
void set(const std::array<Setter<Scalar>, 4>& setters, GLint location, std::uint32_t components,
         std::string_view bytes) {
    const auto count = static_cast<GLsizei>(bytes.size() / (components * sizeof(Scalar)));
    setters.at(components - 1)(location, count, reinterpret_cast<const Scalar*>(bytes.data()));
}

}  // namespace

std::optional<UniformType> uniform_type(GLenum type) {
    for (const auto& [scalar, family] : families) {
        if (const auto* found = std::ranges::find(family, type); found != family.end()) {
            return UniformType{scalar, static_cast<std::uint32_t>(found - family.begin()) + 1};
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
        set<GLfloat>({gl.Uniform1fv, gl.Uniform2fv, gl.Uniform3fv, gl.Uniform4fv}, location,
                     numbers, bytes);
    } else if (type.scalar == ScalarType::f64) {
        set<GLdouble>({gl.Uniform1dv, gl.Uniform2dv, gl.Uniform3dv, gl.Uniform4dv}, location,
                      numbers, bytes);
    } else if (type.scalar == ScalarType::u32) {
        set<GLuint>({gl.Uniform1uiv, gl.Uniform2uiv, gl.Uniform3uiv, gl.Uniform4uiv}, location,
                    numbers, bytes);
    } else {
        set<GLint>({gl.Uniform1iv, gl.Uniform2iv, gl.Uniform3iv, gl.Uniform4iv}, location, numbers,
                   bytes);
    }
}

Parameters::Parameters(const Api& gl, State& state, GLuint program) {
    state.use_program(program);
    GLint count = 0;
    gl.GetProgramiv(program, GL_ACTIVE_UNIFORMS, &count);
    for (GLint index = 0; index < count; ++index) {
        std::array<char, 1025> name{};  // GLSL's longest.
        GLint size = 0;
        GLenum type = 0;
        gl.GetActiveUniform(program, index, name.size(), nullptr, &size, &type, name.data());
        if (const GLint location = gl.GetUniformLocation(program, name.data()); location >= 0) {
            add(gl, name.data(), type, location);
        }
    }
}

void Parameters::add(const Api& gl, std::string_view name, GLenum type, GLint location) {
    if (name == "pgz_viewport") {
        viewport_location_ = location;
        return;
    }
    GLint argument = location;
    if (name.starts_with(argument_prefix)) {
        std::from_chars(name.data() + argument_prefix.size(), name.data() + name.size(), argument);
    }
    uniforms_.resize(std::max<std::size_t>(uniforms_.size(), argument + 1));
    Uniform& uniform = uniforms_[argument];
    if (name.starts_with(argument_prefix) && name.ends_with("_texel")) {
        uniform.texel_location = location;
    } else if (type == GL_SAMPLER_2D) {
        gl.Uniform1iv(location, 1, &argument);
    } else if (const std::optional<UniformType> numeric = uniform_type(type)) {
        uniform = {location, *numeric};
    }
}

void Parameters::set_value(const Api& gl, std::size_t argument, std::string_view bytes) const {
    if (argument >= uniforms_.size() || uniforms_[argument].location < 0) {
        return;  // The shader does not use it.
    }
    const auto& [location, type, texel_location] = uniforms_[argument];
    const bool is_signed = type.scalar == ScalarType::i32;
    GLint word = 0;
    if (bytes.size() < sizeof word) {
        word = bytes.size() == 1 ? widened<std::int8_t, std::uint8_t>(bytes, is_signed)
                                 : widened<std::int16_t, std::uint16_t>(bytes, is_signed);
        bytes = {reinterpret_cast<const char*>(&word), sizeof word};
    }
    set_uniform(gl, location, type, bytes);
}

void Parameters::set_texel_size(const Api& gl, std::size_t argument,
                                const hal::Texture& texture) const {
    if (argument < uniforms_.size() && uniforms_[argument].texel_location >= 0) {
        const std::array<GLfloat, 2> size{1 / static_cast<GLfloat>(texture.width),
                                          1 / static_cast<GLfloat>(texture.height)};
        gl.Uniform2fv(uniforms_[argument].texel_location, 1, size.data());
    }
}

void Parameters::set_viewport(const Api& gl, const hal::Viewport& viewport) const {
    const std::array<GLfloat, 4> numbers{
        static_cast<GLfloat>(viewport.x), static_cast<GLfloat>(viewport.y),
        static_cast<GLfloat>(viewport.width), static_cast<GLfloat>(viewport.height)};
    gl.Uniform4fv(viewport_location_, 1, numbers.data());  // GL ignores the location -1.
}

}  // namespace polyglaze::gl
