#include "drivers/gl/invocation.hpp"

#include "base/fail.hpp"

namespace polyglaze::gl {

Invocation::Invocation(const hal::Program& program, std::span<const hal::Argument> arguments)
    : program_(static_cast<const Program&>(program).linked()) {
    arguments_.reserve(arguments.size());
    for (const hal::Argument& argument : arguments) {
        if (const auto* bytes = std::get_if<std::span<const std::byte>>(&argument)) {
            arguments_.emplace_back(
                std::string(reinterpret_cast<const char*>(bytes->data()), bytes->size()));
        } else {
            arguments_.emplace_back(resource_of(*std::get<hal::Memory*>(argument)));
        }
    }
}

void Invocation::bind(const Session& session, State& state) const {
    const Api& gl = session.gl;
    const Parameters& parameters = program_->parameters;
    // The application's shaders may have written what ours reads.
    if (session.owner == Owner::application && gl.MemoryBarrier != nullptr) {
        gl.MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_TEXTURE_FETCH_BARRIER_BIT |
                         GL_FRAMEBUFFER_BARRIER_BIT);
    }
    state.use_program(program_->name);
    for (GLuint index = 0; index < arguments_.size(); ++index) {
        const auto* resource = std::get_if<Resource>(&arguments_[index]);
        if (resource == nullptr) {
            parameters.set_value(gl, index, std::get<std::string>(arguments_[index]));
        } else if (resource->kind == NativeKind::gl_buffer) {
            state.bind_storage(index, resource->name);
        } else {
            state.bind_texture(index, resource->name);
            parameters.set_texel_size(gl, index, resource->texture);
            if (resource->lent) {
                state.sample_plainly();
            }
        }
    }
}

void Invocation::dispatch(const Session& session, const hal::Grid& grid) const {
    const Api& gl = session.gl;
    State state(gl, session.owner, &session.bindings);
    bind(session, state);
    gl.DispatchCompute(grid.groups[0], grid.groups[1], grid.groups[2]);
    // Shaders and transfers follow; and in the application's context, anything.
    gl.MemoryBarrier(session.owner == Owner::application
                         ? GL_ALL_BARRIER_BITS
                         : GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
}

void Invocation::draw(const Session& session, std::span<const Resource> targets,
                      const hal::Viewport& viewport) const {
    const Api& gl = session.gl;
    State state(gl, session.owner, &session.bindings);
    std::vector<GLuint> textures;
    for (const Resource& target : targets) {
        textures.push_back(target.name);
    }
    std::optional<Attachments> attached;
    if (targets.front().kind != NativeKind::gl_framebuffer) {
        attached.emplace(session, state, textures);
    }
    if (targets.front().lent &&
        gl.CheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
        base::fail(ErrorCode::invalid_argument, "GL cannot draw to the {}",
                   attached ? "texture, in its format" : "framebuffer that is bound");
    }
    bind(session, state);
    program_->parameters.set_viewport(gl, viewport);
    state.set_viewport(viewport);
    state.draw_plainly(textures.size());
    session.cover_viewport(state);
}

}  // namespace polyglaze::gl
