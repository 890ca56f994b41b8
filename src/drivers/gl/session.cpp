#include "drivers/gl/session.hpp"

#include "base/small_vector.hpp"

namespace polyglaze::gl {

Session::Session(const Loader& loader, Owner context_owner)
    : gl(loader), owner(context_owner), formats(gl, owner) {
    gl.GenFramebuffers(1, &framebuffer_);
    gl.GenBuffers(1, &corners_);

    constexpr std::array<GLfloat, 8> corners{0, 0, 1, 0, 0, 1, 1, 1};
    State state(gl, owner);
    state.bind_framebuffer(framebuffer_);  // A name becomes an object when it is first bound.
    state.bind_buffer(GL_ARRAY_BUFFER, corners_);
    gl.BufferData(GL_ARRAY_BUFFER, sizeof corners, corners.data(), GL_STATIC_DRAW);
    if (gl.GenVertexArrays != nullptr) {
        gl.GenVertexArrays(1, &vertex_array_);
        state.bind_vertex_array(vertex_array_);
        // The attribute is part of our own vertex array, so it must not be restored.
        State(gl, Owner::polyglaze).set_corner_attribute();
    }
}

void Session::close() const {
    if (vertex_array_ != 0) {
        gl.DeleteVertexArrays(1, &vertex_array_);
    }
    gl.DeleteBuffers(1, &corners_);
    gl.DeleteFramebuffers(1, &framebuffer_);
}

std::optional<std::string_view> Session::take_reset() const {
    switch (gl.GetGraphicsResetStatus == nullptr ? GL_NO_ERROR : gl.GetGraphicsResetStatus()) {
        case GL_NO_ERROR: return std::nullopt;
        case GL_GUILTY_CONTEXT_RESET:
            return "the driver reset the GL context, whose work had failed or run for too long";
        case GL_INNOCENT_CONTEXT_RESET:
            return "the driver reset the GL context, because of another context's work";
        default: return "the driver reset the GL context";
    }
}

void Session::follow_applications_shaders(GLbitfield barriers) const {
    if (owner == Owner::application && gl.MemoryBarrier != nullptr) {
        gl.MemoryBarrier(barriers);
    }
}

bool Session::is_current_in_its_group() const {
    if (vertex_array_ == 0) {
        return gl.IsFramebuffer(framebuffer_) == GL_TRUE;
    }
    if (gl.IsVertexArray(vertex_array_) != GL_TRUE) {
        return false;
    }
    State state(gl, owner);
    state.bind_vertex_array(vertex_array_);
    GLint buffer = 0;
    gl.GetVertexAttribiv(0, GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, &buffer);
    return static_cast<GLuint>(buffer) == corners_;
}

void Session::cover_viewport(State& state) const {
    if (vertex_array_ != 0) {
        state.bind_vertex_array(vertex_array_);
    } else {
        state.bind_buffer(GL_ARRAY_BUFFER, corners_);
        state.set_corner_attribute();
    }
    gl.DrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

Attachments::Attachments(const Session& session, State& state, std::span<const GLuint> textures)
    : gl_(session.gl), count_(static_cast<GLsizei>(textures.size())) {
    state.bind_framebuffer(session.framebuffer_);
    base::SmallVector<GLenum, 8> points;
    for (const GLuint texture : textures) {
        points.push_back(GL_COLOR_ATTACHMENT0 + points.size());
        gl_.FramebufferTexture2D(GL_FRAMEBUFFER, points.back(), GL_TEXTURE_2D, texture, 0);
    }
    if (count_ > 1) {
        gl_.DrawBuffers(count_, points.data());
    }
}

Attachments::~Attachments() {
    constexpr GLenum first = GL_COLOR_ATTACHMENT0;
    for (GLsizei i = 0; i < count_; ++i) {
        gl_.FramebufferTexture2D(GL_FRAMEBUFFER, first + i, GL_TEXTURE_2D, 0, 0);
    }
    if (count_ > 1) {
        gl_.DrawBuffers(1, &first);
    }
}

bool Attachments::complete() const {
    return gl_.CheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

}  // namespace polyglaze::gl
