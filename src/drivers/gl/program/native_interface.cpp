#include "drivers/gl/program/native_interface.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"
#include "drivers/gl/program/uniforms.hpp"

namespace polyglaze::gl {
namespace {

using Kind = KernelParameter::Kind;

/// Queries the resources of one kind in a program.
struct ProgramResources {
    const Api& gl;
    GLuint program;
    GLenum resource_type;

    GLuint count() const {
        GLint active = 0;
        gl.GetProgramInterfaceiv(program, resource_type, GL_ACTIVE_RESOURCES, &active);
        return active;
    }

    GLint property(GLuint index, GLenum name) const {
        GLint value = 0;
        gl.GetProgramResourceiv(program, resource_type, index, 1, &name, 1, nullptr, &value);
        return value;
    }

    std::string name(GLuint index) const {
        std::string text(property(index, GL_NAME_LENGTH), '\0');
        GLsizei length = 0;
        gl.GetProgramResourceName(program, resource_type, index, static_cast<GLsizei>(text.size()),
                                  &length, text.data());
        text.resize(length);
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
    require_distinct_bindings();
    std::ranges::sort(inputs_, {}, [](const Input& input) { return input.parameter.name; });
    std::ranges::transform(inputs_, std::back_inserter(reflection_.parameters), &Input::parameter);

    std::array<GLint, 3> group_size{};
    gl.GetProgramiv(program, GL_COMPUTE_WORK_GROUP_SIZE, group_size.data());
    std::ranges::copy(group_size, reflection_.group_size.begin());
}

/// Adds the blocks of one kind. Every storage block counts as written, since GL does not tell which
/// are `readonly`.
void NativeInterface::add_blocks(const Api& gl, GLuint program, GLenum resource_type,
                                 GLenum target) {
    const ProgramResources blocks{gl, program, resource_type};
    for (GLuint index = 0; index < blocks.count(); ++index) {
        const bool is_storage = target == GL_SHADER_STORAGE_BUFFER;
        inputs_.push_back(
            {{blocks.name(index), is_storage ? Kind::buffer : Kind::uniform_block, is_storage},
             target,
             blocks.property(index, GL_BUFFER_BINDING)});
    }
}

void NativeInterface::add_uniform(const Api& gl, GLuint program, GLuint index) {
    const ProgramResources uniforms{gl, program, GL_UNIFORM};
    Input input{{uniforms.name(index)},
                static_cast<GLenum>(uniforms.property(index, GL_TYPE)),
                uniforms.property(index, GL_LOCATION),
                uniforms.property(index, GL_ARRAY_SIZE)};
    KernelParameter& parameter = input.parameter;
    if (parameter.name.starts_with("gl_")) {
        return;
    }
    if (parameter.name.ends_with("[0]")) {
        parameter.name.resize(parameter.name.size() - 3);
    }
    if (const std::optional<UniformType> type = uniform_type(input.type)) {
        parameter.type = type->scalar;
        parameter.numbers = std::uint64_t{type->numbers} * input.elements;
    } else if (input.type == GL_SAMPLER_2D && input.elements == 1) {
        parameter.kind = Kind::sampled_texture;
        gl.Uniform1iv(input.binding, 1, &samplers_);
        input.binding = samplers_++;
    } else if (input.type == GL_IMAGE_2D && input.elements == 1) {
        parameter.kind = Kind::storage_texture;
        parameter.written = true;
        gl.GetUniformiv(program, input.binding, &input.binding);
    } else {
        base::fail(ErrorCode::unsupported,
                   "the uniform '{}' is not a scalar, a vector, a square matrix, an array of them, "
                   "a sampler2D or an image2D",
                   parameter.name);
    }
    inputs_.push_back(std::move(input));
}

void NativeInterface::require_distinct_bindings() const {
    std::map<std::pair<GLenum, GLint>, std::string> owners;
    for (const Input& input : inputs_) {
        const auto [owner, is_new] =
            owners.try_emplace({input.type, input.binding}, input.parameter.name);
        if (!is_new) {
            base::fail(ErrorCode::invalid_filter,
                       "'{}' and '{}' both have the binding {}; give each a layout(binding = N)",
                       owner->second, input.parameter.name, input.binding);
        }
    }
}

void NativeInterface::bind(const Session& session, State& state, const Arguments& arguments) const {
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
        const auto& [parameter, type, binding, elements] = inputs_[index];
        if (parameter.kind == Kind::value) {
            set_uniform(session.gl, binding, *uniform_type(type), arguments.value(index));
            continue;
        }
        const auto& [resource, bytes, sampler] = std::get<BoundResource>(arguments.list[index]);
        if (parameter.kind == Kind::buffer || parameter.kind == Kind::uniform_block) {
            state.bind_range(type, binding, resource.name, static_cast<GLsizeiptr>(bytes));
        } else if (parameter.kind == Kind::sampled_texture) {
            state.bind_texture(binding, resource.name);
            state.sample_with(sampler);
        } else {
            state.bind_image(binding, resource.name,
                             session.formats.format_for(resource.texture).internal_format);
        }
    }
}

}  // namespace polyglaze::gl
