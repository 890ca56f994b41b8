#include "drivers/gl/program/invocation.hpp"

#include "base/fail.hpp"
#include "base/small_vector.hpp"

namespace polyglaze::gl {
namespace {

void use_program(const Session& session, State& state, const LinkedProgram& program,
                 const Arguments& arguments) {
    const Api& gl = session.gl;
    session.follow_applications_shaders(GL_SHADER_STORAGE_BARRIER_BIT |
                                        GL_TEXTURE_FETCH_BARRIER_BIT | GL_FRAMEBUFFER_BARRIER_BIT);
    state.use_program(program.name);
    if (const auto* native = std::get_if<NativeInterface>(&program.inputs)) {
        // An earlier shader may have written a uniform block, or may still use an image's texture.
        gl.MemoryBarrier(GL_UNIFORM_BARRIER_BIT | GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
        native->bind(session, state, arguments);
    } else {
        std::get<GeneratedInterface>(program.inputs).bind(gl, state, arguments);
    }
}

}  // namespace

void dispatch(const Session& session, const LinkedProgram& program, const Arguments& arguments,
              const hal::Grid& grid) {
    const Api& gl = session.gl;
    State state(gl, session.owner, &session.bindings);
    use_program(session, state, program, arguments);
    gl.DispatchCompute(grid.groups[0], grid.groups[1], grid.groups[2]);
    // We read a buffer only in a shader or by a copy. A texture is read in many more ways, and so
    // is anything in the application's context.
    const bool needs_every_barrier = session.owner == Owner::application || program.writes_textures;
    gl.MemoryBarrier(needs_every_barrier
                         ? GL_ALL_BARRIER_BITS
                         : GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
}

void draw(const Session& session, const LinkedProgram& program, const Arguments& arguments,
          std::span<const Resource> targets, const hal::Viewport& viewport) {
    const Api& gl = session.gl;
    State state(gl, session.owner, &session.bindings);
    base::SmallVector<GLuint, 8> textures;
    for (const Resource& target : targets) {
        textures.push_back(target.name);
    }
    std::optional<Attachments> attached;
    if (targets.front().kind != NativeKind::gl_framebuffer) {
        attached.emplace(session, state, std::span(textures.data(), textures.size()));
    }
    if (targets.front().is_external &&
        gl.CheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
        base::fail(ErrorCode::invalid_argument, "GL cannot draw to the {}",
                   attached ? "texture, in its format" : "framebuffer that is bound");
    }
    use_program(session, state, program, arguments);
    std::get<GeneratedInterface>(program.inputs).set_viewport(gl, viewport);
    state.set_viewport(viewport);
    state.disable_fragment_operations(textures.size());
    session.cover_viewport(state);
}

}  // namespace polyglaze::gl
