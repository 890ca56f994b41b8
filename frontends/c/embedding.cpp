#include "handles.hpp"
#include "pixels.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

namespace {

NativeView native_view_of(const pgz_native_view& given) {
    if (given.kind < PGZ_NATIVE_OPENCL_BUFFER || given.kind > PGZ_NATIVE_GL_FRAMEBUFFER) {
        refuse("{} is not a valid 'kind'", given.kind);
    }
    const pgz_origin origin =
        enumerator(given.origin, pgz_origin{PGZ_ORIGIN_BOTTOM_LEFT}, "origin");
    const bool starts_below = origin == PGZ_ORIGIN_USUAL ? given.kind == PGZ_NATIVE_GL_FRAMEBUFFER
                                                         : origin == PGZ_ORIGIN_BOTTOM_LEFT;
    return {.kind = static_cast<NativeKind>(given.kind - PGZ_NATIVE_OPENCL_BUFFER),
            .handle = given.handle,
            .width = given.width,
            .height = given.height,
            .format = format_of(given.format, given.color_space),
            .origin = starts_below ? Origin::bottom_left : Origin::top_left,
            .offset = given.offset,
            .row_stride = given.row_stride,
            .x = given.x,
            .y = given.y,
            .texture_width = given.texture_width,
            .texture_height = given.texture_height};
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

pgz_status pgz_surface_new(const pgz_device* device, const pgz_native_view* view,
                           pgz_surface** surface) {
    return produce(surface, [&] {
        return Surface(value_of(device, "device"), native_view_of(read_struct(view, "view")));
    });
}

pgz_status pgz_surface_detach(const pgz_surface* surface) {
    return guarded([&] { value_of(surface, "surface").detach(); });
}

pgz_status pgz_image_from_surface(const pgz_surface* surface, pgz_image** image) {
    return produce(image, [&] { return value_of(surface, "surface").image(); });
}

pgz_status pgz_image_get_native_view(const pgz_image* image, pgz_native_view* view) {
    return guarded([&] {
        const NativeView known = value_of(image, "image").native_view();
        write_struct({.kind = PGZ_NATIVE_OPENCL_BUFFER + static_cast<pgz_native_kind>(known.kind),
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
                      .texture_height = known.texture_height},
                     view, "view");
    });
}
