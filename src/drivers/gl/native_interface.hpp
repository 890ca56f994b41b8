#pragma once

#include <string>
#include <variant>
#include <vector>

#include "drivers/gl/memory.hpp"

namespace polyglaze::gl {

/// A buffer or a texture as a command keeps it, with what `hal::Binding` adds.
struct BoundResource {
    Resource resource;
    std::uint64_t bytes = 0;
    Sampler sampler;
};

/// That, or the bytes of a value.
using KeptArgument = std::variant<BoundResource, std::string>;

/// The blocks and uniforms of a user's compute shader, as the driver reports them, in the order of
/// their names.
class NativeInterface {
public:
    /// Raises `unsupported` for a uniform that cannot be bound.
    NativeInterface(const Api& gl, State& state, GLuint program);

    const hal::Reflection& reflection() const { return reflection_; }

    /// The program must be in use.
    void bind(const Session& session, State& state, std::span<const KeptArgument> arguments) const;

private:
    struct Point {
        KernelParameter parameter;
        GLenum type = 0;  // A uniform's type, or a block's target.
        GLint place = 0;  // A location, a binding or a unit.
        GLint elements = 1;
    };

    void add_blocks(const Api& gl, GLuint program, GLenum interface, GLenum target);
    void add_uniform(const Api& gl, GLuint program, GLuint index);
    void require_distinct_places() const;

    std::vector<Point> points_;
    hal::Reflection reflection_;
    GLint samplers_ = 0;
};

}  // namespace polyglaze::gl
