// Adopted contexts through the C API.

#include <EGL/egl.h>

#include "embedding/gl_application.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

CSurface c_surface(const pgz_device* device, pgz_native_kind kind, std::uintptr_t handle,
                   Size size) {
    const pgz_native_view view{.struct_size = sizeof view,
                               .kind = kind,
                               .handle = handle,
                               .width = size.width,
                               .height = size.height,
                               .format = PGZ_RGBA8};
    CSurface surface;
    EXPECT_OK(pgz_surface_new(device, &view, surface.place()));
    return surface;
}

CImage image_of(const pgz_surface* surface) {
    CImage image;
    EXPECT_OK(pgz_image_from_surface(surface, image.place()));
    return image;
}

using CGl = GlTest;

TEST_P(CGl, FiltersATextureIntoTheFramebuffer) {
    CDevice adopted;
    EXPECT_OK(pgz_adopt_gl_context(
        eglGetProcAddress, static_cast<pgz_gl_dispatch>(GetParam().dispatch), adopted.place()));
    const GLuint output = make_texture(Bitmap(size, rgba8));
    const CSurface source = c_surface(adopted, PGZ_NATIVE_GL_TEXTURE, make_texture(photo), size);
    const CImage darker = c_apply(image_of(source), "exposure", {pgz_arg_number("stops", -1)});
    make_framebuffer(output);
    const CSurface window = c_surface(adopted, PGZ_NATIVE_GL_FRAMEBUFFER, 0, size);

    EXPECT_OK(pgz_image_render_to_surface(darker, window, nullptr));
    EXPECT_OK(pgz_surface_detach(source));

    EXPECT_TRUE(matches(read_texture(output),
                        upside_down(reference::exposure(reference::decode(photo), -1))));
    EXPECT_TRUE(fails(pgz_image_render_to_surface(darker, window, nullptr),
                      PGZ_ERROR_INVALID_ARGUMENT, "detached"));
    EXPECT_OK(pgz_device_free_resources(adopted));
}

POLYGLAZE_GL_SUITE(CGl);

/// One device's context and result stand in for an application's.
TEST(COpenCl, FiltersABufferInAnAdoptedContextOrQueue) {
    const Size size{37, 21};
    Bitmap photo = Bitmap::noise(size, rgba8);
    CDevice owner;
    CImage kept;
    pgz_opencl_handles handles{.struct_size = sizeof handles};
    pgz_native_view buffer{.struct_size = sizeof buffer};
    EXPECT_OK(pgz_device_find("opencl", owner.place()));
    const pgz_render_options there{
        .struct_size = sizeof there, .devices = owner.place(), .device_count = 1};
    EXPECT_OK(pgz_image_render_to_device(c_image(photo), PGZ_RGBA8, &there, kept.place()));
    EXPECT_OK(pgz_image_get_native_view(kept, &buffer));
    EXPECT_OK(pgz_device_get_opencl_handles(owner, &handles));
    std::array<CDevice, 2> adopted;
    std::size_t count = 0;

    EXPECT_OK(pgz_adopt_opencl_context(handles.context, adopted[0].place(), 1, &count));
    EXPECT_OK(pgz_adopt_opencl_queue(handles.context, handles.queue, adopted[1].place()));

    for (const CDevice& device : adopted) {
        Bitmap result(size, rgba8);
        const pgz_view view = c_view(result);
        const CImage source = image_of(c_surface(device, buffer.kind, buffer.handle, size));
        EXPECT_OK(pgz_image_render(c_apply(source, "exposure", {pgz_arg_number("stops", -1)}),
                                   &view, nullptr));
        EXPECT_TRUE(matches(result, reference::exposure(reference::decode(photo), -1)));
    }
}

TEST(COpenCl, WrapsAChannelByItsStridesAndTellsItsOwnerOnce) {
    Bitmap photo = Bitmap::noise({5, 1}, rgba8);
    CDevice device;
    CImage kept;
    pgz_native_view view{.struct_size = sizeof view};
    EXPECT_OK(pgz_device_find("opencl", device.place()));
    const pgz_render_options there{
        .struct_size = sizeof there, .devices = device.place(), .device_count = 1};
    EXPECT_OK(pgz_image_render_to_device(c_image(photo), PGZ_RGBA8, &there, kept.place()));
    EXPECT_OK(pgz_image_get_native_view(kept, &view));
    int releases = 0;
    const auto count = [](void* counter) { ++*static_cast<int*>(counter); };

    // Both are the green samples, from the right.
    view.format = PGZ_GREY8;
    view.offset = 17;
    view.pixel_stride = -4;
    pgz_native_array array{sizeof array, view.kind, view.handle, {5}, 1, 17, {-4}};
    Bitmap rendered({5, 1}, grey8);
    std::array<std::uint8_t, 5> read{};
    {
        CSurface surface;
        CBuffer buffer;
        EXPECT_OK(pgz_surface_new_with_owner(device, &view, count, &releases, surface.place()));
        EXPECT_OK(pgz_buffer_wrap(device, &array, count, &releases, buffer.place()));
        const pgz_view destination = c_view(rendered, PGZ_GREY8);
        EXPECT_OK(pgz_image_render(image_of(surface), &destination, nullptr));
        EXPECT_OK(pgz_surface_wait(surface));
        EXPECT_OK(pgz_buffer_read(buffer, read.data(), read.size()));
        EXPECT_TRUE(
            fails(pgz_buffer_set_stream(buffer, nullptr), PGZ_ERROR_INVALID_ARGUMENT, "stream"));
        EXPECT_EQ(releases, 0);
    }
    EXPECT_EQ(releases, 2);
    for (int x = 0; x < 5; ++x) {
        EXPECT_EQ(read.at(x), photo.bytes()[photo.offset(4 - x, 0, 1)]);
        EXPECT_EQ(rendered.get(x, 0, 0), photo.get(4 - x, 0, 1));
    }

    CBuffer refused;
    array.offset = 0;
    EXPECT_TRUE(fails(pgz_buffer_wrap(device, &array, count, &releases, refused.place()),
                      PGZ_ERROR_INVALID_ARGUMENT, "starts before"));
    EXPECT_EQ(releases, 3);
}

}  // namespace
}  // namespace polyglaze::test
