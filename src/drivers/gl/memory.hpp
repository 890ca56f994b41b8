#pragma once

#include "drivers/gl/context.hpp"

namespace polyglaze::gl {

/// What a command needs to know of a buffer, a texture or the application's framebuffer.
struct Resource {
    NativeKind kind = NativeKind::gl_buffer;
    GLuint name = 0;
    hal::Texture texture;
    bool lent = false;
};

/// GL keeps an object until the commands that use it have ended, and ours is deleted behind them.
class Memory final : public hal::Memory {
public:
    Memory(ContextPtr context, const Resource& resource);

    const Resource& resource() const { return resource_; }
    bool may_be_destroyed_in_use() const override { return true; }
    bool is_readable() const override { return resource_.kind != NativeKind::gl_framebuffer; }
    NativeView native_view() const override;
    void disown() override { object_.disown(); }
    std::uintptr_t native_handle() const override { return resource_.name; }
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

/// See `hal::Device::wrap`.
Resource inspect(const Session& session, const NativeView& view, std::uint64_t bytes);

}  // namespace polyglaze::gl
