#pragma once

#include "drivers/gl/context/context.hpp"

// GL's buffers and textures, ours and the application's.

namespace polyglaze::gl {

/// What a command needs to know of a buffer, a texture or the application's framebuffer.
struct Resource {
    NativeKind kind = NativeKind::gl_buffer;
    GLuint name = 0;
    hal::Texture texture;
    bool is_external = false;

    // The samplers that a texture takes. ES has some only by extensions.
    bool has_linear_filtering = true;
    bool has_border = true;
};

class Memory final : public hal::Memory {
public:
    Memory(ContextPtr context, const Resource& resource);

    const Resource& resource() const { return resource_; }

    /// Our deletion is queued behind the commands that use the object, and GL keeps the object
    /// until they have ended.
    bool may_be_destroyed_in_use() const override { return true; }

    bool is_readable() const override { return resource_.kind != NativeKind::gl_framebuffer; }
    void disown() override { object_.disown(); }
    std::uintptr_t native_handle() const override { return resource_.name; }
    NativeView native_view() const override;
    std::uintptr_t underlying_object() const override;

private:
    Resource resource_;
    Object object_;
};

inline const Resource& resource_of(const hal::Memory& memory) {
    return static_cast<const Memory&>(memory).resource();
}

Resource make_buffer(const Session& session, std::uint64_t bytes);
Resource make_texture(const Session& session, const hal::Texture& texture);

/// Raises `unsupported` for a sampler with which GL would silently give other texels.
void require_sampler(const Resource& texture, const Sampler& sampler);

/// Raises `invalid_argument` for a kind that is not GL's.
hal::ObjectType object_type(NativeKind kind);

/// Checks that the application's object exists and holds the view. In a buffer, the view ends after
/// `bytes`.
Resource inspect(const Session& session, const NativeView& view, std::uint64_t bytes);

}  // namespace polyglaze::gl
