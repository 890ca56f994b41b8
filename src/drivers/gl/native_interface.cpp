#include "drivers/gl/native_interface.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "drivers/gl/parameters.hpp"

namespace polyglaze::gl {
namespace {

using Kind = KernelParameter::Kind;

/// Asks about the resources of one kind in a program.
struct ProgramResources {
    const Api& gl;
    GLuint program;
    GLenum interface;

    GLuint count() const {
        GLint active = 0;
        gl.GetProgramInterfaceiv(program, interface, GL_ACTIVE_RESOURCES, &active);
        return active;
    }

    GLint property(GLuint index, GLenum name) const {
        GLint value = 0;
        gl.GetProgramResourceiv(program, interface, index, 1, &name, 1, nullptr, &value);
        return value;
    }

    std::string name(GLuint index) const {
        std::string text(property(index, GL_NAME_LENGTH), '\0');
        gl.GetProgramResourceName(program, interface, index, static_cast<GLsizei>(text.size()),
                                  nullptr, text.data());
        text.pop_back();
        return text;
    }
};

}  // namespace

NativeInterface::NativeInterface(const Api& gl, State& state, GLuint program) {
    state.use_program(program);
    add_blocks(gl, program, GL_SHADER_STORAGE_BLOCK, GL_SHADER_STORAGE_BUFFER);
    add_blocks(gl, program, GL_UNIFORM_BLOCK, GL_UNIFORM_BUFFER);
    const ProgramResources uniforms{gl, program, GL_UNIFORM};
    for (GLuint index = 0; index < uniforms.count(); ++index) {
        if (uniforms.property(index, GL_BLOCK_INDEX) < 0) {
            add_uniform(gl, program, index);
        }
    }
    require_distinct_places();
    std::ranges::sort(points_, {}, [](const Point& point) { return point.parameter.name; });
    std::ranges::transform(points_, std::back_inserter(reflection_.parameters), &Point::parameter);

    std::array<GLint, 3> group_size{};
    gl.GetProgramiv(program, GL_COMPUTE_WORK_GROUP_SIZE, group_size.data());
    std::ranges::copy(group_size, reflection_.group_size.begin());
}

/// GL does not tell which storage blocks are `readonly`.
void NativeInterface::add_blocks(const Api& gl, GLuint program, GLenum interface, GLenum target) {
    const ProgramResources blocks{gl, program, interface};
    for (GLuint index = 0; index < blocks.count(); ++index) {
        const bool is_storage = target == GL_SHADER_STORAGE_BUFFER;
        points_.push_back(
            {{blocks.name(index), is_storage ? Kind::buffer : Kind::uniform_block, is_storage},
             target,
             blocks.property(index, GL_BUFFER_BINDING)});
    }
}

void NativeInterface::add_uniform(const Api& gl, GLuint program, GLuint index) {
    const ProgramResources uniforms{gl, program, GL_UNIFORM};
    Point point{{uniforms.name(index)},
                static_cast<GLenum>(uniforms.property(index, GL_TYPE)),
                uniforms.property(index, GL_LOCATION),
                uniforms.property(index, GL_ARRAY_SIZE)};
    KernelParameter& parameter = point.parameter;
    if (parameter.name.starts_with("gl_")) {
        return;
    }
    if (parameter.name.ends_with("[0]")) {
        parameter.name.resize(parameter.name.size() - 3);
    }
    if (const std::optional<UniformType> type = uniform_type(point.type)) {
        parameter.type = type->scalar;
        parameter.numbers = std::uint64_t{type->numbers} * point.elements;
    } else if (point.type == GL_SAMPLER_2D && point.elements == 1) {
        parameter.kind = Kind::sampled_texture;
        gl.Uniform1iv(point.place, 1, &samplers_);
        point.place = samplers_++;
    } else if (point.type == GL_IMAGE_2D && point.elements == 1) {
        parameter.kind = Kind::storage_texture;
        parameter.written = true;
        gl.GetUniformiv(program, point.place, &point.place);
    } else {
        base::fail(ErrorCode::unsupported,
                   "the uniform '{}' is not a scalar, a vector, a square matrix, an array of them, "
                   "a sampler2D or an image2D",
                   parameter.name);
    }
    points_.push_back(std::move(point));
}

void NativeInterface::require_distinct_places() const {
    std::map<std::pair<GLenum, GLint>, std::string> owners;
    for (const Point& point : points_) {
        const auto [owner, is_new] =
            owners.try_emplace({point.type, point.place}, point.parameter.name);
        if (!is_new) {
            base::fail(ErrorCode::invalid_filter,
                       "'{}' and '{}' both have the binding {}; give each a layout(binding = N)",
                       owner->second, point.parameter.name, point.place);
        }
    }
}

void NativeInterface::bind(const Session& session, State& state,
                           std::span<const KeptArgument> arguments) const {
    for (std::size_t index = 0; index < points_.size(); ++index) {
        const auto& [parameter, type, place, elements] = points_[index];
        if (parameter.kind == Kind::value) {
            set_uniform(session.gl, place, *uniform_type(type),
                        std::get<std::string>(arguments[index]));
            continue;
        }
        const auto& [resource, bytes, sampler] = std::get<BoundResource>(arguments[index]);
        if (parameter.kind == Kind::buffer || parameter.kind == Kind::uniform_block) {
            state.bind_range(type, place, resource.name, static_cast<GLsizeiptr>(bytes));
        } else if (parameter.kind == Kind::sampled_texture) {
            state.bind_texture(place, resource.name);
            state.sample_with(sampler);
        } else {
            state.bind_image(place, resource.name,
                             session.formats.route(resource.texture).internal_format);
        }
    }
}

}  // namespace polyglaze::gl
