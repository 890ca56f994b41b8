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
        } else if (const auto* binding = std::get_if<hal::Binding>(&argument)) {
            arguments_.emplace_back(
                BoundResource{resource_of(*binding->memory), binding->bytes, binding->sampler});
        } else {
            arguments_.emplace_back(BoundResource{resource_of(*std::get<hal::Memory*>(argument))});
        }
    }
}

void Invocation::bind(const Session& session, State& state) const {
    const Api& gl = session.gl;
    // The application's shaders may have written what ours reads.
    if (session.owner == Owner::application && gl.MemoryBarrier != nullptr) {
        gl.MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_TEXTURE_FETCH_BARRIER_BIT |
                         GL_FRAMEBUFFER_BARRIER_BIT);
    }
    state.use_program(program_->name);
    if (const auto* native = std::get_if<NativeInterface>(&program_->interface)) {
        gl.MemoryBarrier(GL_UNIFORM_BARRIER_BIT);
        native->bind(session, state, arguments_);
        return;
    }
    const auto& parameters = std::get<Parameters>(program_->interface);
    for (GLuint index = 0; index < arguments_.size(); ++index) {
        const auto* bound = std::get_if<BoundResource>(&arguments_[index]);
        if (bound == nullptr) {
            parameters.set_value(gl, index, std::get<std::string>(arguments_[index]));
        } else if (bound->resource.kind == NativeKind::gl_buffer) {
            state.bind_storage(index, bound->resource.name);
        } else {
            state.bind_texture(index, bound->resource.name);
            parameters.set_texel_size(gl, index, bound->resource.texture);
            if (bound->resource.lent) {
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
    // A native kernel may write textures, and in the application's context anything may follow.
    const bool bars_all = session.owner == Owner::application ||
                          std::holds_alternative<NativeInterface>(program_->interface);
    gl.MemoryBarrier(bars_all ? GL_ALL_BARRIER_BITS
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
    std::get<Parameters>(program_->interface).set_viewport(gl, viewport);
    state.set_viewport(viewport);
    state.draw_plainly(textures.size());
    session.cover_viewport(state);
}

}  // namespace polyglaze::gl
