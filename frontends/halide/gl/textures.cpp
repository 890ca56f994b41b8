#include "gl/textures.hpp"

#include "base/fail.hpp"
#include "drivers/gl/memory.hpp"

namespace polyglaze::halide {
namespace {

hal::Texture texture_for(const halide_buffer_t& buffer, const hal::Description& device) {
    const ElementLayout layout = ElementLayout::of(buffer);
    if (buffer.dimensions > 3 || layout.extent(2) > 4 || layout.count() == 0) {
        base::fail(
            ErrorCode::unsupported,
            "a texture has a width, a height and 1 to 4 channels, and the buffer is {}x{}x{} "
            "in {} dimensions",
            layout.extent(0), layout.extent(1), layout.extent(2), buffer.dimensions);
    }
    const std::optional<SampleType> type = sample_type_of(buffer.type);
    if (!type || !device.has_textures_of(*type)) {
        constexpr std::array families{"int", "uint", "float", "other"};
        base::fail(ErrorCode::unsupported, "{} has no textures of {}{}", device.name,
                   families.at(std::min<std::size_t>(buffer.type.code, 3)), buffer.type.bits);
    }
    const hal::Texture texture{static_cast<std::uint64_t>(layout.extent(0)),
                               static_cast<std::uint64_t>(layout.extent(1)), *type,
                               static_cast<int>(layout.extent(2))};
    if (std::max(texture.width, texture.height) > device.limits.max_texture_edge) {
        base::fail(ErrorCode::limit_exceeded, "a texture of {}x{} is past the limit of {} on {}",
                   texture.width, texture.height, device.limits.max_texture_edge, device.name);
    }
    return texture;
}

/// The buffer starts at the texture's first texel.
Arrangement arrange_in(const hal::Texture& texture, const halide_buffer_t& buffer) {
    const auto row = static_cast<std::int64_t>(texture.width) * texture.channels;
    const std::array<std::int64_t, 3> strides{texture.channels, row, 1};
    ElementLayout layout{0, ElementLayout::of(buffer).axes};
    for (std::size_t axis = 0; axis < layout.axes.size(); ++axis) {
        layout.axes[axis].stride = strides.at(axis);
    }
    return {
        {texture.row_bytes() * texture.height, texture}, buffer.type.bytes(), std::move(layout)};
}

Arrangement arrange_texture(const halide_buffer_t& buffer, const hal::Description& device) {
    return arrange_in(texture_for(buffer, device), buffer);
}

Wrapped wrap_texture(Queue& queue, const halide_buffer_t& buffer, std::uint64_t handle) {
    const hal::Texture least = texture_for(buffer, queue.info());
    const bool is_target = handle == render_target;
    if (is_target && !queue.info().needs_callers_thread) {
        base::fail(ErrorCode::no_device, "no GL context is current, so there is no render target");
    }
    const NativeView view{is_target ? NativeKind::gl_framebuffer : NativeKind::gl_texture,
                          is_target ? 0 : handle,
                          static_cast<std::int64_t>(least.width),
                          static_cast<std::int64_t>(least.height),
                          {least.type, least.channels}};
    std::unique_ptr<hal::Memory> memory = queue.driver().import_memory({view});
    Arrangement arrangement = arrange_in(gl::resource_of(*memory).texture, buffer);
    return {std::move(memory), std::move(arrangement), is_target};
}

}  // namespace

std::optional<SampleType> sample_type_of(const halide_type_t& type) {
    if (type.code == halide_type_t::unsigned_integer && (type.bits == 8 || type.bits == 16)) {
        return type.bits == 8 ? SampleType::u8 : SampleType::u16;
    }
    if (type.code == halide_type_t::floating_point && (type.bits == 16 || type.bits == 32)) {
        return type.bits == 16 ? SampleType::f16 : SampleType::f32;
    }
    return std::nullopt;
}

const MemoryLayout gl_textures{
    .arrange = arrange_texture, .wrap = wrap_texture, .is_texture = true};

}  // namespace polyglaze::halide
