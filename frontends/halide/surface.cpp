// Wraps a Halide buffer's device memory as a `Surface`, for Polyglaze's own graphs.

#include "api/internals.hpp"
#include "base/fail.hpp"
#include "gl/textures.hpp"
#include "module.hpp"
#include "polyglaze/halide.hpp"

namespace polyglaze {
namespace {

halide::DeviceView view_on_device(const halide_buffer_t& buffer) {
    if (buffer.device != 0 && !halide::Module::has(buffer.device_interface)) {
        base::fail(ErrorCode::invalid_argument,
                   "the buffer is in a module that is not Polyglaze's");
    }
    return halide::DeviceView::of(buffer);
}

PixelFormat format_of(const halide_buffer_t& buffer, const halide::DeviceView& view) {
    const std::optional<SampleType> type = halide::sample_type_of(buffer.type);
    if (!type || view.storage->stored_size() != buffer.type.bytes()) {
        base::fail(ErrorCode::unsupported,
                   "an image needs uint8, uint16, float16 or float32; with openglcompute, float32");
    }
    const halide::ElementLayout& layout = view.layout;
    const auto steps_by = [&](std::size_t axis, std::int64_t stride) {
        return layout.extent(axis) == 1 || layout.axes[axis].stride == stride;
    };
    const std::int64_t channels = layout.extent(2);
    if (buffer.dimensions > 3 || channels > 4 || !steps_by(0, channels) || !steps_by(2, 1)) {
        base::fail(ErrorCode::unsupported,
                   "an image needs x, y and up to 4 interleaved channels; of a planar buffer, "
                   "give each plane as a slice");
    }
    return {*type, static_cast<int>(channels)};
}

hal::ObjectType object_type_of(const halide::Storage& storage) {
    if (!storage.shape().texture) {
        return hal::ObjectType::buffer;
    }
    return storage.is_render_target() ? hal::ObjectType::render_target : hal::ObjectType::texture;
}

NativeView native_view_of(const halide::DeviceView& view, const PixelFormat& format) {
    const auto& [storage, layout, owns_gaps] = view;
    NativeView native{.handle = storage->memory().native_handle(),
                      .width = layout.extent(0),
                      .height = layout.extent(1),
                      .format = format};
    const std::optional<hal::Texture>& texture = storage->shape().texture;
    if (!texture) {
        // `hal::Memory::native_view` would refuse a GL context of our own, which the graph runs in.
        const bool is_opencl = storage->owner()->info().api == "opencl";
        native.kind = is_opencl ? NativeKind::opencl_buffer : NativeKind::gl_buffer;
        native.offset = layout.offset * sample_size(format.type);
        native.row_stride =
            native.height > 1 ? layout.axes[1].stride * sample_size(format.type) : 0;
        return native;
    }
    if (texture->driver_shape || texture->channels != format.channels) {
        base::fail(ErrorCode::unsupported,
                   "neither an OpenCL image nor some of a texture's channels can be a surface");
    }
    native.kind = storage->is_render_target() ? NativeKind::gl_framebuffer : NativeKind::gl_texture;
    native.texture_width = static_cast<std::int64_t>(texture->width);
    native.texture_height = static_cast<std::int64_t>(texture->height);
    native.x = layout.offset / format.channels % native.texture_width;
    native.y = layout.offset / format.channels / native.texture_width;
    return native;
}

}  // namespace

Surface halide_surface(const halide_buffer_t& buffer, const std::optional<Encoding>& encoding) {
    const halide::DeviceView view = view_on_device(buffer);
    PixelFormat format = format_of(buffer, view);
    format.encoding = encoding;
    const halide::Queue::DeviceLock device_lock(*view.storage->owner());
    image::Surface surface =
        image::wrap_surface(view.storage->owner()->device(), native_view_of(view, format),
                            object_type_of(*view.storage));
    // The surface's images share its runtime buffer, so that buffer must keep the storage from
    // returning to the pool.
    const auto both = std::make_shared<std::pair<halide::StoragePtr, runtime::BufferPtr>>(
        view.storage, surface.memory.buffer);
    surface.memory.buffer = runtime::BufferPtr(both, both->second.get());
    return Internals::wrap(std::move(surface));
}

Device halide_device(const halide_buffer_t& buffer) {
    return Internals::wrap(view_on_device(buffer).storage->owner()->device());
}

}  // namespace polyglaze
