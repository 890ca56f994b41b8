#include "drivers/gl/program/generated_interface.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

namespace polyglaze::gl {
namespace {

constexpr std::string_view argument_prefix = "argument";

template <class Signed, class Unsigned>
GLint extend_integer(std::string_view bytes, bool is_signed) {
    Unsigned bits = 0;
    std::memcpy(&bits, bytes.data(), sizeof bits);
    return is_signed ? static_cast<GLint>(static_cast<Signed>(bits)) : static_cast<GLint>(bits);
}

}  // namespace

GeneratedInterface::GeneratedInterface(const Api& gl, State& state, GLuint program) {
    state.use_program(program);
    GLint count = 0;
    gl.GetProgramiv(program, GL_ACTIVE_UNIFORMS, &count);
    for (GLint index = 0; index < count; ++index) {
        std::array<char, 1025> name{};  // Room for the longest name that GLSL allows.
        GLint size = 0;
        GLenum type = 0;
        gl.GetActiveUniform(program, index, name.size(), nullptr, &size, &type, name.data());
        if (const GLint location = gl.GetUniformLocation(program, name.data()); location >= 0) {
            add(gl, name.data(), type, location);
        }
    }
}

void GeneratedInterface::add(const Api& gl, std::string_view name, GLenum type, GLint location) {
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

void GeneratedInterface::bind(const Api& gl, State& state, const Arguments& arguments) const {
    for (GLuint index = 0; index < arguments.list.size(); ++index) {
        const auto* bound = std::get_if<BoundResource>(&arguments.list[index]);
        if (bound == nullptr) {
            set_value(gl, index, arguments.value(index));
        } else if (bound->resource.kind == NativeKind::gl_buffer) {
            state.bind_storage(index, bound->resource.name);
        } else {
            state.bind_texture(index, bound->resource.name);
            set_texel_size(gl, index, bound->resource.texture);
            if (bound->resource.is_external) {
                state.sample_raw_texels();
            }
        }
    }
}

void GeneratedInterface::set_value(const Api& gl, std::size_t argument,
                                   std::string_view bytes) const {
    if (argument >= uniforms_.size() || uniforms_[argument].location < 0) {
        return;  // The shader does not use it.
    }
    const auto& [location, type, texel_location] = uniforms_[argument];
    const bool is_signed = type.scalar == ScalarType::i32;
    GLint word = 0;
    if (bytes.size() < sizeof word) {
        word = bytes.size() == 1 ? extend_integer<std::int8_t, std::uint8_t>(bytes, is_signed)
                                 : extend_integer<std::int16_t, std::uint16_t>(bytes, is_signed);
        bytes = {reinterpret_cast<const char*>(&word), sizeof word};
    }
    set_uniform(gl, location, type, bytes);
}

void GeneratedInterface::set_texel_size(const Api& gl, std::size_t argument,
                                        const hal::Texture& texture) const {
    if (argument < uniforms_.size() && uniforms_[argument].texel_location >= 0) {
        const std::array<GLfloat, 2> size{1 / static_cast<GLfloat>(texture.width),
                                          1 / static_cast<GLfloat>(texture.height)};
        gl.Uniform2fv(uniforms_[argument].texel_location, 1, size.data());
    }
}

void GeneratedInterface::set_viewport(const Api& gl, const hal::Viewport& viewport) const {
    const std::array<GLfloat, 4> numbers{
        static_cast<GLfloat>(viewport.x), static_cast<GLfloat>(viewport.y),
        static_cast<GLfloat>(viewport.width), static_cast<GLfloat>(viewport.height)};
    gl.Uniform4fv(viewport_location_, 1, numbers.data());  // GL ignores the location -1.
}

}  // namespace polyglaze::gl
