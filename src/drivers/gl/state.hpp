#pragma once

#include <array>
#include <functional>
#include <vector>

#include "drivers/gl/api.hpp"
#include "hal/driver.hpp"

namespace polyglaze::gl {

/// Whose context it is.
enum class Owner { polyglaze, application };

/// Binding what is bound already costs a fifth of a launch.
struct Bindings {
    GLuint program = 0;
    std::array<GLuint, 8> storage{};
};

/// The one way in which the driver changes a context's state. In the application's context it notes
/// what each change replaces, and puts that back when it ends, so the cost follows what one command
/// touches. In our own, whatever no command sets keeps its default.
class State {
public:
    /// It keeps `known` up to date, and skips what that shows to be needless.
    State(const Api& gl, Owner owner, Bindings* known = nullptr)
        : gl_(gl), restores_(owner == Owner::application), known_(restores_ ? nullptr : known) {}
    ~State();

    State(const State&) = delete;
    State& operator=(const State&) = delete;

    void use_program(GLuint program);
    void bind_buffer(GLenum target, GLuint buffer);
    void bind_storage(GLuint index, GLuint buffer);

    /// The first `bytes` of a storage buffer or a uniform buffer.
    void bind_range(GLenum target, GLuint index, GLuint buffer, GLsizeiptr bytes);

    void bind_image(GLuint unit, GLuint texture, GLenum format);
    void bind_framebuffer(GLuint framebuffer);
    void bind_vertex_array(GLuint array);
    void set_viewport(const hal::Viewport& viewport);

    /// Makes `unit` the active one, and has it sample by the texture's own parameters.
    void bind_texture(GLuint unit, GLuint texture);

    /// Has the bound texture give its texels as they are stored.
    void sample_plainly();

    /// Has the bound texture sample so, until this ends.
    void sample_with(const Sampler& sampler);

    /// Feeds attribute 0 with pairs of floats from the bound buffer.
    void feed_corners();

    /// Turns off all that could keep a fragment's color from reaching the first `targets` draw
    /// buffers, and keeps it from the others.
    void draw_plainly(GLuint targets);

    // These have transfers move tight rows, to or from the host's memory.
    void pack_tightly();
    void unpack_tightly();

private:
    void keep_indexed_binding(GLenum target, GLuint index);
    void disable(GLenum capability);
    void disable_at(GLenum capability, GLuint index);
    void disable_desktop_effects();
    void unmask_colors(GLuint targets);
    void set_clamping(GLenum target);
    void set_store(GLenum name, GLint value);
    void set_texture_parameter(GLenum name, GLint value);

    /// Calls `undo` at the end, with the value that `name` has now.
    template <class Undo>
    void keep(GLenum name, Undo undo) {
        if (restores_) {
            undos_.emplace_back([undo, value = gl_.integer(name)] { undo(value); });
        }
    }

    const Api& gl_;
    bool restores_;
    Bindings* known_;
    std::vector<std::function<void()>> undos_;
};

}  // namespace polyglaze::gl
