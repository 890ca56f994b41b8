#include "drivers/gl/memory.hpp"

#include <algorithm>
#include <limits>

#include "base/fail.hpp"
#include "base/text.hpp"

// We must not call glGetError in the application's context, so each result is checked by a query.

namespace polyglaze::gl {
namespace {

Object::Deleter deleter_for(const Resource& resource) {
    if (resource.is_external) {
        return nullptr;
    }
    if (resource.kind == NativeKind::gl_buffer) {
        return [](const Api& gl, GLuint name) { gl.DeleteBuffers(1, &name); };
    }
    return [](const Api& gl, GLuint name) { gl.DeleteTextures(1, &name); };
}

std::uint64_t buffer_parameter(const Api& gl, GLenum name) {
    GLint64 value = 0;
    gl.GetBufferParameteri64v(GL_COPY_WRITE_BUFFER, name, &value);
    return value;
}

void inspect_buffer(const Session& session, GLuint name, std::uint64_t bytes) {
    const Api& gl = session.gl;
    if (gl.IsBuffer(name) != GL_TRUE) {
        base::fail(ErrorCode::invalid_argument, "the GL context has no buffer {}", name);
    }
    State state(gl, session.owner);
    state.bind_buffer(GL_COPY_WRITE_BUFFER, name);
    const std::uint64_t size = buffer_parameter(gl, GL_BUFFER_SIZE);
    if (const std::uint64_t needed = (bytes + 3) / 4 * 4; size < needed) {
        base::fail(ErrorCode::invalid_argument,
                   "the GL buffer {} has {} bytes, and the view needs {} in whole words", name,
                   size, needed);
    }
}

/// Returns the whole texture's shape.
hal::Texture inspect_texture(const Session& session, GLuint name, const NativeView& view) {
    const Api& gl = session.gl;
    if (gl.IsTexture(name) != GL_TRUE) {
        base::fail(ErrorCode::invalid_argument, "the GL context has no texture {}", name);
    }
    State state(gl, session.owner);
    state.bind_texture(0, name);
    if (static_cast<GLuint>(gl.integer(GL_TEXTURE_BINDING_2D)) != name) {
        base::fail(ErrorCode::invalid_argument, "the texture {} is not a GL_TEXTURE_2D", name);
    }
    auto width =
        static_cast<GLint>(view.texture_width > 0 ? view.texture_width : view.x + view.width);
    auto height =
        static_cast<GLint>(view.texture_height > 0 ? view.texture_height : view.y + view.height);
    if (gl.GetTexLevelParameteriv != nullptr) {
        gl.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &width);
        gl.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &height);
    }
    if (width < view.x + view.width || height < view.y + view.height) {
        base::fail(ErrorCode::invalid_argument, "the texture {} is {}x{}, and the view needs {}x{}",
                   name, width, height, view.x + view.width, view.y + view.height);
    }
    return {static_cast<std::uint64_t>(width), static_cast<std::uint64_t>(height), view.format.type,
            view.format.channels};
}

/// Returns the texture that the bound framebuffer draws to, or 0 if there is none.
GLuint texture_drawn_to(const Api& gl) {
    const GLenum point =
        gl.DrawBuffers == nullptr ? GL_COLOR_ATTACHMENT0 : gl.integer(GL_DRAW_BUFFER0);
    if (gl.integer(GL_FRAMEBUFFER_BINDING) == 0 || point == GL_NONE) {
        return 0;
    }
    const auto query = [&](GLenum name) {
        GLint value = 0;
        gl.GetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, point, name, &value);
        return static_cast<GLuint>(value);
    };
    const bool is_texture = query(GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == GL_TEXTURE;
    return is_texture ? query(GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME) : 0;
}

void require_texel_type(const Formats& formats, const hal::Texture& texture) {
    using enum TexelType;
    constexpr std::array supported{unorm8, unorm16, f16, f32};
    if (std::ranges::count(supported, texture.texel_type) == 0 || !formats.has(texture.type)) {
        base::fail(ErrorCode::unsupported,
                   "native GLSL takes textures of unorm8, unorm16, f16 or f32, where the context "
                   "can draw to them");
    }
}

}  // namespace

Memory::Memory(ContextPtr context, const Resource& resource)
    : resource_(resource), object_(std::move(context), resource.name, deleter_for(resource)) {}

NativeView Memory::native_view() const {
    if (object_.context().owner() == Owner::polyglaze) {
        base::fail(
            ErrorCode::invalid_argument,
            "the image is in a GL context of Polyglaze's own; to share it, adopt your context");
    }
    return {resource_.kind, resource_.name};
}

/// A buffer and a texture may have the same name, so buffers get the odd numbers.
std::uintptr_t Memory::underlying_object() const {
    GLuint name = resource_.name;
    if (resource_.kind == NativeKind::gl_framebuffer) {
        object_.context().call(
            [&](const Session& session) { name = texture_drawn_to(session.gl); });
    }
    return 2 * std::uintptr_t{name} + (resource_.kind == NativeKind::gl_buffer ? 1 : 0);
}

Resource make_buffer(const Session& session, std::uint64_t bytes) {
    const Api& gl = session.gl;
    GLuint name = 0;
    gl.GenBuffers(1, &name);
    State state(gl, session.owner);
    state.bind_buffer(GL_COPY_WRITE_BUFFER, name);
    gl.BufferData(GL_COPY_WRITE_BUFFER, static_cast<GLsizeiptr>(bytes), nullptr, GL_STATIC_COPY);
    if (buffer_parameter(gl, GL_BUFFER_SIZE) != bytes) {
        gl.DeleteBuffers(1, &name);
        base::fail(ErrorCode::out_of_memory, "GL refuses a buffer of {}",
                   base::describe_bytes(bytes));
    }
    return {NativeKind::gl_buffer, name};
}

Resource make_texture(const Session& session, const hal::Texture& texture) {
    const Api& gl = session.gl;
    if (texture.texel_type) {
        require_texel_type(session.formats, texture);
    }
    GLuint name = 0;
    gl.GenTextures(1, &name);
    State state(gl, session.owner);
    state.bind_texture(0, name);
    state.unpack_tightly();
    define_texture(gl, session.formats.format_for(texture), static_cast<GLsizei>(texture.width),
                   static_cast<GLsizei>(texture.height),
                   texture.texel_type ? Mutability::immutable : Mutability::mutable_storage);
    if (!Attachments(session, state, {&name, 1}).complete()) {
        gl.DeleteTextures(1, &name);
        base::fail(ErrorCode::out_of_memory, "GL refuses a texture of {}x{}", texture.width,
                   texture.height);
    }
    return {.kind = NativeKind::gl_texture,
            .name = name,
            .texture = texture,
            .has_linear_filtering = !gl.es() || texture.type != SampleType::f32 ||
                                    gl.has("GL_OES_texture_float_linear"),
            .has_border = gl.since(0, 32) || gl.has("GL_OES_texture_border_clamp") ||
                          gl.has("GL_EXT_texture_border_clamp")};
}

void require_sampler(const Resource& texture, const Sampler& sampler) {
    if (sampler.filtering == Filtering::linear && !texture.has_linear_filtering) {
        base::fail(ErrorCode::unsupported,
                   "native GLSL needs GL_OES_texture_float_linear to filter a texture of f32");
    }
    if (sampler.wrapping == Wrapping::zero && !texture.has_border) {
        base::fail(ErrorCode::unsupported,
                   "native GLSL needs ES 3.2 or GL_OES_texture_border_clamp for the wrapping zero");
    }
}

hal::ObjectType object_type(NativeKind kind) {
    switch (kind) {
        case NativeKind::gl_buffer: return hal::ObjectType::buffer;
        case NativeKind::gl_texture: return hal::ObjectType::texture;
        case NativeKind::gl_framebuffer: return hal::ObjectType::render_target;
        default: base::fail(ErrorCode::invalid_argument, "a GL device takes only GL's objects");
    }
}

Resource inspect(const Session& session, const NativeView& view, std::uint64_t bytes) {
    if (view.handle > std::numeric_limits<GLuint>::max()) {
        base::fail(ErrorCode::invalid_argument, "a GL device takes only GL's objects");
    }
    Resource resource{view.kind, static_cast<GLuint>(view.handle), {}, true};
    if (view.kind == NativeKind::gl_buffer) {
        inspect_buffer(session, resource.name, bytes);
    } else if (view.kind == NativeKind::gl_texture) {
        resource.texture = inspect_texture(session, resource.name, view);
    } else {
        resource.texture = {static_cast<std::uint64_t>(view.x + view.width),
                            static_cast<std::uint64_t>(view.y + view.height), view.format.type,
                            view.format.channels};
    }
    return resource;
}

}  // namespace polyglaze::gl
