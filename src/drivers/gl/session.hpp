#pragma once

#include <span>

#include "drivers/gl/formats.hpp"

namespace polyglaze::gl {

/// What every command needs of a context. It is made and used where that context is current. Its
/// destructor makes no GL call, since the context may be gone.
class Session {
public:
    Session(const Loader& loader, Owner context_owner);

    /// Deletes the session's objects.
    void close() const;

    /// Whether the driver has reset the context, which only a robust one is told.
    bool was_reset() const;

    /// Whether this context is current, rather than one that shares its buffers and shaders.
    bool is_current_in_its_group() const;

    /// Draws over the whole viewport.
    void cover_viewport(State& state) const;

    const Api gl;
    const Owner owner;
    const Formats formats;

    /// What the latest kernel left bound in a context of ours. Whatever makes or deletes objects
    /// empties it.
    mutable Bindings bindings;

private:
    friend class Attachments;

    GLuint framebuffer_ = 0;
    GLuint corners_ = 0;
    GLuint vertex_array_ = 0;
};

/// Textures on the session's one framebuffer, which this binds. They are taken off again, since a
/// framebuffer keeps a deleted texture's memory.
class Attachments {
public:
    Attachments(const Session& session, State& state, std::span<const GLuint> textures);
    ~Attachments();

    Attachments(const Attachments&) = delete;
    Attachments& operator=(const Attachments&) = delete;

    bool complete() const;

private:
    const Api& gl_;
    GLsizei count_;
};

}  // namespace polyglaze::gl
