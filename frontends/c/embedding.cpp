#include "handles.hpp"
#include "pixels.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

namespace {

NativeKind native_kind_of(pgz_native_kind kind) {
    if (kind < PGZ_NATIVE_OPENCL_BUFFER || kind > PGZ_NATIVE_VULKAN_IMAGE) {
        refuse("{} is not a valid 'kind'", kind);
    }
    return static_cast<NativeKind>(kind - PGZ_NATIVE_OPENCL_BUFFER);
}

/// An owner whose end calls `release`. Make it first, so that any failure calls that too.
std::shared_ptr<void> owner_of(pgz_release_callback release, void* user) {
    return release != nullptr ? std::shared_ptr<void>(user, release) : nullptr;
}

NativeArray native_array_of(const pgz_native_array& given) {
    const auto [x, y, z] = given.shape;
    return {.kind = native_kind_of(given.kind),
            .handle = given.handle,
            .shape = {x, std::max<std::uint64_t>(y, 1), std::max<std::uint64_t>(z, 1)},
            .element_size = given.element_size,
            .offset = given.offset,
            .strides = std::to_array(given.strides),
            .stream = given.stream,
            .vulkan = {static_cast<std::uint32_t>(given.vulkan_usage)}};
}

/// A `VkImage` may leave its pixels' format to its own.
pgz_format format_code_of(const pgz_native_view& given) {
    const bool is_left_out = given.kind == PGZ_NATIVE_VULKAN_IMAGE && given.format == 0;
    return is_left_out ? code_of(vulkan_image({.format = given.vulkan_format}).format)
                       : given.format;
}

NativeView native_view_of(const pgz_native_view& given) {
    const pgz_origin origin =
        enumerator(given.origin, pgz_origin{PGZ_ORIGIN_BOTTOM_LEFT}, "origin");
    const bool starts_below = origin == PGZ_ORIGIN_USUAL ? given.kind == PGZ_NATIVE_GL_FRAMEBUFFER
                                                         : origin == PGZ_ORIGIN_BOTTOM_LEFT;
    return {.kind = native_kind_of(given.kind),
            .handle = given.handle,
            .width = given.width,
            .height = given.height,
            .format = format_of(format_code_of(given), given.color_space),
            .origin = starts_below ? Origin::bottom_left : Origin::top_left,
            .offset = given.offset,
            .row_stride = given.row_stride,
            .x = given.x,
            .y = given.y,
            .texture_width = given.texture_width,
            .texture_height = given.texture_height,
            .pixel_stride = given.pixel_stride,
            .channel_stride = given.channel_stride,
            .stream = given.stream,
            .vulkan = {static_cast<std::uint32_t>(given.vulkan_usage), given.vulkan_format,
                       given.vulkan_flags, given.vulkan_layout, given.vulkan_final_layout}};
}

pgz_native_view struct_of(const NativeView& known) {
    return {.kind = PGZ_NATIVE_OPENCL_BUFFER + static_cast<pgz_native_kind>(known.kind),
            .handle = known.handle,
            .width = known.width,
            .height = known.height,
            .format = code_of(known.format),
            .origin = PGZ_ORIGIN_TOP_LEFT + static_cast<pgz_origin>(known.origin),
            .offset = known.offset,
            .row_stride = known.row_stride,
            .x = known.x,
            .y = known.y,
            .texture_width = known.texture_width,
            .texture_height = known.texture_height,
            .pixel_stride = known.pixel_stride,
            .channel_stride = known.channel_stride,
            .stream = known.stream,
            .vulkan_usage = known.vulkan.usage,
            .vulkan_format = known.vulkan.format,
            .vulkan_flags = known.vulkan.flags,
            .vulkan_layout = known.vulkan.layout,
            .vulkan_final_layout = known.vulkan.final_layout};
}

}  // namespace

pgz_status pgz_adopt_gl_context(pgz_gl_loader loader, pgz_gl_dispatch dispatch,
                                pgz_device** device) {
    return produce(device, [&] {
        return adopt_gl_context(loader, enumerator(dispatch, GlDispatch::fragment, "dispatch"));
    });
}

pgz_status pgz_adopt_opencl_context(void* context, pgz_device** devices, size_t capacity,
                                    size_t* count) {
    return produce_devices(devices, capacity, count, [&] { return adopt_opencl_context(context); });
}

pgz_status pgz_adopt_opencl_queue(void* context, void* queue, pgz_device** device) {
    return produce(device, [&] { return adopt_opencl_context(context, queue); });
}

pgz_status pgz_device_get_opencl_handles(const pgz_device* device, pgz_opencl_handles* handles) {
    return guarded([&] {
        const OpenClHandles known = opencl_handles(value_of(device, "device"));
        write_struct({.platform = known.platform,
                      .device = known.device,
                      .context = known.context,
                      .queue = known.queue},
                     handles, "handles");
    });
}

pgz_native_view pgz_cuda_pointer(const void* address, int64_t width, int64_t height,
                                 pgz_format format, void* stream) {
    return {.struct_size = sizeof(pgz_native_view),
            .kind = PGZ_NATIVE_CUDA_POINTER,
            .handle = reinterpret_cast<uintptr_t>(address),
            .width = width,
            .height = height,
            .format = format,
            .stream = stream};
}

pgz_status pgz_surface_new(const pgz_device* device, const pgz_native_view* view,
                           pgz_surface** surface) {
    return pgz_surface_new_with_owner(device, view, nullptr, nullptr, surface);
}

pgz_status pgz_surface_new_with_owner(const pgz_device* device, const pgz_native_view* view,
                                      pgz_release_callback release, void* user,
                                      pgz_surface** surface) {
    return guarded([&] {
        const std::shared_ptr<void> owner = owner_of(release, user);
        store_handle(&cleared(surface), [&] {
            return Surface(value_of(device, "device"), native_view_of(read_struct(view, "view")),
                           owner);
        });
    });
}

pgz_status pgz_surface_set_stream(const pgz_surface* surface, void* stream) {
    return guarded([&] { value_of(surface, "surface").set_stream(stream); });
}

pgz_status pgz_surface_wait(const pgz_surface* surface) {
    return guarded([&] { value_of(surface, "surface").wait(); });
}

pgz_status pgz_buffer_wrap(const pgz_device* device, const pgz_native_array* array,
                           pgz_release_callback release, void* user, pgz_buffer** buffer) {
    return guarded([&] {
        const std::shared_ptr<void> owner = owner_of(release, user);
        store_handle(&cleared(buffer), [&] {
            return Buffer::wrap(value_of(device, "device"),
                                native_array_of(read_struct(array, "array")), owner);
        });
    });
}

pgz_status pgz_buffer_set_stream(const pgz_buffer* buffer, void* stream) {
    return guarded([&] { value_of(buffer, "buffer").set_stream(stream); });
}

pgz_status pgz_surface_copy_to_texture(const pgz_surface* surface, const pgz_texture* texture) {
    return guarded([&] { value_of(surface, "surface").copy_to(value_of(texture, "texture")); });
}

pgz_status pgz_surface_copy_from_texture(const pgz_surface* surface, const pgz_texture* texture) {
    return guarded([&] { value_of(surface, "surface").copy_from(value_of(texture, "texture")); });
}

pgz_status pgz_surface_detach(const pgz_surface* surface) {
    return guarded([&] { value_of(surface, "surface").detach(); });
}

pgz_status pgz_image_from_surface(const pgz_surface* surface, pgz_image** image) {
    return produce(image, [&] { return value_of(surface, "surface").image(); });
}

pgz_status pgz_image_get_native_view(const pgz_image* image, pgz_native_view* view) {
    return guarded(
        [&] { write_struct(struct_of(value_of(image, "image").native_view()), view, "view"); });
}

pgz_status pgz_cuda_device(int ordinal, pgz_device** device) {
    return produce(device, [&] { return cuda_device(ordinal); });
}

pgz_status pgz_device_get_cuda_ordinal(const pgz_device* device, int* ordinal) {
    return guarded(
        [&] { *non_null(ordinal, "ordinal") = cuda_ordinal(value_of(device, "device")); });
}

pgz_status pgz_device_get_cuda_stream(const pgz_device* device, void** stream) {
    return guarded([&] { *non_null(stream, "stream") = cuda_stream(value_of(device, "device")); });
}

pgz_status pgz_image_get_cuda_view(const pgz_image* image, void* stream, pgz_native_view* view) {
    return guarded([&] {
        write_struct(struct_of(cuda_view(value_of(image, "image"), stream)), view, "view");
    });
}
