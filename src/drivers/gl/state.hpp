#pragma once

#include <array>

#include "drivers/gl/api.hpp"
#include "drivers/gl/undo_log.hpp"
#include "hal/driver.hpp"

// Changing a context's state without disturbing the application that may own the context.

namespace polyglaze::gl {

/// Whose context it is.
enum class Owner { polyglaze, application };

/// What is known to be bound. Binding the same again would cost a fifth of a launch.
struct Bindings {
    GLuint program = 0;
    std::array<GLuint, 8> storage{};
};

/// The only way in which the driver changes a context's state. In the application's context it
/// saves what each change replaces, and restores that in its destructor, so the cost depends only
/// on what one command touches. In our own context, whatever no command sets keeps its default.
class State {
public:
    /// In our own context, it keeps `known` up to date and skips the bindings that are there.
    State(const Api& gl, Owner owner, Bindings* known = nullptr)
        : gl_(gl), restores_(owner == Owner::application), known_(restores_ ? nullptr : known) {}

    void use_program(GLuint program);
    void bind_buffer(GLenum target, GLuint buffer);
    void bind_storage(GLuint index, GLuint buffer);

    /// Binds the first `bytes` of a storage buffer or a uniform buffer.
    void bind_range(GLenum target, GLuint index, GLuint buffer, GLsizeiptr bytes);

    void bind_image(GLuint unit, GLuint texture, GLenum format);
    void bind_framebuffer(GLuint framebuffer);
    void bind_vertex_array(GLuint array);
    void set_viewport(const hal::Viewport& viewport);

    /// Binds a texture and makes `unit` the active one. Any sampler object is unbound, so that the
    /// texture's own parameters apply.
    void bind_texture(GLuint unit, GLuint texture);

    /// Sets the bound texture's parameters so that it gives its texels as they are stored.
    void sample_raw_texels();

    /// Sets the bound texture's filter and wrapping. They are restored in any context.
    void sample_with(const Sampler& sampler);

    /// Makes vertex attribute 0 read pairs of floats from the bound buffer.
    void set_corner_attribute();

    /// Turns off everything that could change a fragment's color or keep it from the first
    /// `targets` draw buffers, and masks the other draw buffers.
    void disable_fragment_operations(GLuint targets);

    // These make transfers to and from the host's memory move tightly packed rows.
    void pack_tightly();
    void unpack_tightly();

private:
    void save_indexed_binding(GLenum target, GLuint index);
    void disable(GLenum capability);
    void disable_at(GLenum capability, GLuint index);
    void disable_desktop_effects();
    void unmask_colors(GLuint targets);
    void set_clamping(GLenum target);
    void set_store(GLenum name, GLint value);
    void set_texture_parameter(GLenum name, GLint value);

    /// In the application's context: arranges to call `restore` with the present value of `name`.
    template <class Restore>
    void save(GLenum name, Restore restore) {
        if (restores_) {
            undo_.add([restore, value = gl_.integer(name)] { restore(value); });
        }
    }

    const Api& gl_;
    bool restores_;
    Bindings* known_;
    UndoLog undo_;  // Last, since its actions use the other members.
};

}  // namespace polyglaze::gl
