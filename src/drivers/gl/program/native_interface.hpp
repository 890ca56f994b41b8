#pragma once

#include <vector>

#include "drivers/gl/program/arguments.hpp"

// Reflecting a user's compute shader, and binding its arguments.

namespace polyglaze::gl {

/// The blocks and uniforms of a user's compute shader, as the driver reports them. They are the
/// shader's arguments, in the order of their names.
class NativeInterface {
public:
    /// Raises `unsupported` for a uniform that cannot be bound.
    NativeInterface(const Api& gl, State& state, GLuint program);

    const hal::Reflection& reflection() const { return reflection_; }

    /// The program must be in use.
    void bind(const Session& session, State& state, const Arguments& arguments) const;

private:
    struct Input {
        KernelParameter parameter;
        GLenum type = 0;    // A uniform's type, or a block's target.
        GLint binding = 0;  // A uniform's location, a block's binding or a texture's unit.
        GLint elements = 1;
    };

    void add_blocks(const Api& gl, GLuint program, GLenum resource_type, GLenum target);
    void add_uniform(const Api& gl, GLuint program, GLuint index);
    void require_distinct_bindings() const;

    std::vector<Input> inputs_;
    hal::Reflection reflection_;
    GLint samplers_ = 0;
};

}  // namespace polyglaze::gl
