#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "drivers/gl/formats.hpp"

// The functions, formats and helper objects of one GL context.

namespace polyglaze::gl {

/// What every command needs of a context. It is made and used where that context is current. Its
/// destructor makes no GL call, since the context may be gone.
class Session {
public:
    Session(const Loader& loader, Owner context_owner);

    /// Deletes the session's objects.
    void close() const;

    /// Says why the driver has reset the context, if it has. Only a robust context reports that,
    /// and it may do so only once.
    std::optional<std::string_view> take_reset() const;

    /// In the application's context, makes what its shaders have written visible to the accesses
    /// that the barrier bits name.
    void follow_applications_shaders(GLbitfield barriers) const;

    /// Whether this context is current, rather than one that shares its buffers and shaders.
    bool is_current_in_its_group() const;

    /// Draws over the whole viewport.
    void cover_viewport(State& state) const;

    const Api gl;
    const Owner owner;
    const Formats formats;

    /// What the latest kernel left bound in a context of ours. It is reset before any function that
    /// might make or delete objects.
    mutable Bindings bindings;

    /// For repacking texels during a transfer. It is kept so that transfers need not allocate.
    mutable std::vector<std::byte> scratch;

private:
    friend class Attachments;

    GLuint framebuffer_ = 0;
    GLuint corners_ = 0;
    GLuint vertex_array_ = 0;
};

/// Binds the session's framebuffer and attaches textures to it. The destructor detaches them, since
/// a framebuffer would keep the memory of a texture that has been deleted.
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
