// The application's textures, buffers and framebuffers as sources and destinations.

#include <algorithm>

#include "device/long_loops.hpp"
#include "gl_application.hpp"

namespace polyglaze::test {
namespace {

namespace pg = polyglaze;

using GlSurfaces = GlTest;
POLYGLAZE_GL_SUITE(GlSurfaces);

TEST_P(GlSurfaces, TheDeviceIsOfTheKindAskedForAndInNoList) {
    EXPECT_EQ(device.info().id, GetParam().dispatch == GlDispatch::fragment ? "gl-fragment:adopted"
                                                                            : "gl-compute:adopted");
    EXPECT_EQ(std::ranges::count(Device::all(), device), 0);
    EXPECT_TRUE(matches(render(softened(photo.image())), softened(photo)));
}

TEST_P(GlSurfaces, TextureToTexture) {
    const GLuint input = make_texture(photo);
    const GLuint output = make_texture(Bitmap(size, rgba8));
    const auto [width, height] = size;

    const pg::Surface source(device, pg::gl_texture(input, width, height));
    const pg::Surface result(device, pg::gl_texture(output, width, height));
    source.image().apply("blur", {{"sigma", 0.6}}).render(result);

    const Bitmap whole = read_texture(output);
    EXPECT_TRUE(matches(whole, softened(photo)));
    photo.image().render(result);
    softened(source.image()).render(result, {.max_tile_edge = 9});
    EXPECT_TRUE(same_bytes(read_texture(output), whole));
    EXPECT_TRUE(same_bytes(read_texture(input), photo));
}

TEST_P(GlSurfaces, EachRenderReadsATexturesCurrentPixels) {
    const GLuint texture = make_texture(photo);
    const Image image = surface_of(texture).image();
    EXPECT_TRUE(same_bytes(render(image), photo));

    Bitmap next = Bitmap::noise(size, rgba8, 2);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE,
                    next.view().data);
    EXPECT_TRUE(same_bytes(render(image), next));
}

TEST_P(GlSurfaces, ATextureMayBeBothSourceAndDestination) {
    const GLuint texture = make_texture(photo);
    const Surface surface = surface_of(texture);
    softened(surface.image()).render(surface, {.max_tile_edge = 9});
    EXPECT_TRUE(matches(read_texture(texture), softened(photo)));
}

TEST_P(GlSurfaces, TheCopyBackToASourceIsPolledAndCanBeStopped) {
    const GLuint texture = make_texture(photo);
    const Surface surface = surface_of(texture);
    bool is_copying = false;
    std::stop_source stop;
    const auto stop_the_copy = [&] {
        if (is_copying) {
            stop.request_stop();
        }
    };
    const RenderOptions options{.max_tile_edge = 9,
                                .progress = [&](double share) { is_copying = share == 1; },
                                .stop = stop.get_token(),
                                .poll = stop_the_copy};
    EXPECT_TRUE(raises([&] { softened(surface.image()).render(surface, options); },
                       {ErrorCode::cancelled}));
}

TEST_P(GlSurfaces, TheBoundFramebufferMayHoldASource) {
    const GLuint texture = make_texture(photo);
    const Surface source = surface_of(texture);
    make_framebuffer(texture);
    source.image().render(Surface(device, gl_framebuffer(size.width, size.height)),
                          {.max_tile_edge = 9});
    EXPECT_TRUE(matches(read_texture(texture), upside_down(reference::decode(photo))));
}

TEST_P(GlSurfaces, FurtherDrawBuffersAndATexturesSwizzleAndBaseLevelAreIgnored) {
    if (!since(33, 32)) {
        GTEST_SKIP() << "this context lacks some of them";
    }
    const GLuint source = make_texture(photo);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_R, GL_BLUE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
    const Bitmap other = Bitmap::noise(size, rgba8, 2);
    const std::array textures{make_texture(other), make_texture(other)};
    const std::array<GLenum, 2> points{GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1};
    make_framebuffer(textures[0]);
    glFramebufferTexture2D(GL_FRAMEBUFFER, points[1], GL_TEXTURE_2D, textures[1], 0);
    glDrawBuffers(2, points.data());

    surface_of(source).image().render(
        Surface(device, gl_framebuffer(size.width, size.height, rgba8, Origin::top_left)));
    EXPECT_TRUE(same_bytes(read_texture(textures[0]), photo));
    EXPECT_TRUE(same_bytes(read_texture(textures[1]), other));
}

TEST_P(GlSurfaces, ATextureMayLieUpsideDown) {
    const GLuint texture = make_texture(photo);
    const Surface surface(device,
                          gl_texture(texture, size.width, size.height, rgba8, Origin::bottom_left));
    EXPECT_TRUE(matches(render(surface.image()), upside_down(reference::decode(photo))));
}

TEST_P(GlSurfaces, DrawsIntoTheBoundFramebufferFromEitherOrigin) {
    const GLuint texture = make_texture(photo);
    for (const Origin origin : {Origin::bottom_left, Origin::top_left}) {
        const Surface screen(device, gl_framebuffer(size.width, size.height, rgba8, origin));
        make_framebuffer(texture);
        softened(photo.image()).render(screen, {.max_tile_edge = 16});
        EXPECT_TRUE(matches(read_texture(texture), origin == Origin::top_left
                                                       ? softened(photo)
                                                       : upside_down(softened(photo))));
    }
}

TEST_P(GlSurfaces, LoopsThatAreCutShortDrawNothing) {
    const Bitmap before = Bitmap::noise({1, 1}, rgba8);
    const GLuint texture = make_texture(before);
    const Surface result(device, gl_texture(texture, 1, 1));
    const bool has_failed = expect_right_or_cut_short(device, [&] {
        before.image().apply(counting_filter(), {{"count", too_many_iterations}}).render(result);
    });
    const Bitmap drawn = read_texture(texture, before.size());
    EXPECT_EQ(drawn.get(0, 0, 0), has_failed ? before.get(0, 0, 0) : 1);
}

TEST_P(GlSurfaces, APartOfATextureLeavesTheRestAlone) {
    const Bitmap patch = Bitmap::noise({5, 4}, rgba8, 2);
    const GLuint texture = make_texture(photo);
    NativeView view = gl_texture(texture, 5, 4);
    view.x = 7;
    view.y = 3;
    view.texture_width = size.width;
    view.texture_height = size.height;
    const Surface corner(device, view);
    patch.image().render(corner);

    const Picture inside = reference::decode(patch);
    const Picture outside = reference::decode(photo);
    const Picture expected(size, [&](int x, int y) {
        const bool is_inside = x >= 7 && x < 12 && y >= 3 && y < 7;
        return is_inside ? inside.at(x - 7, y - 3) : outside.at(x, y);
    });
    EXPECT_TRUE(matches(read_texture(texture), expected));
    EXPECT_TRUE(same_bytes(render(corner.image()), patch));
}

TEST_P(GlSurfaces, FloatTexturesAreNotClamped) {
    if (!since(21, 30)) {
        GTEST_SKIP() << "ES 2 has none";
    }
    const GLuint texture = make_texture(photo);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA32F, size.width, size.height, 0, GL_RGBA, GL_FLOAT,
                 nullptr);
    const Surface surface(device, gl_texture(texture, size.width, size.height, rgba32f));
    photo.image().apply("exposure", {{"stops", 4}}).render(surface);
    EXPECT_TRUE(matches(render(surface.image(), rgba32f),
                        reference::exposure(reference::decode(photo), 4)));
}

TEST_P(GlSurfaces, AnSrgbTextureGivesAndTakesItsStoredBytes) {
    if (!since(21, 30)) {
        GTEST_SKIP() << "ES 2 has none";
    }
    const GLuint texture = make_texture(photo);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_SRGB8_ALPHA8, size.width, size.height, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE, nullptr);
    const Surface surface = surface_of(texture);
    photo.image().render(surface);
    EXPECT_TRUE(same_bytes(render(surface.image()), photo));
}

TEST_P(GlSurfaces, BuffersWithPaddedRowsNeedComputeShaders) {
    for (const PixelFormat& format : {rgba8, rgb8, bgr8, rgba32f}) {
        Strides padded{.row = sample_size(format.type) * format.channels * (size.width + 3)};
        padded.pixel = format == bgr8 ? -3 : 0;
        const Bitmap source = Bitmap::noise(size, format, 1, padded);
        const Bitmap blank(size, format, padded);
        NativeView from = gl_buffer(make_buffer(source), size.width, size.height, format);
        from.row_stride = padded.row;
        from.pixel_stride = padded.pixel;
        from.offset = source.offset(0, 0, 0);
        NativeView to = from;
        to.handle = make_buffer(blank);
        const auto copy = [&] { Surface(device, from).image().render(Surface(device, to)); };
        if (computes()) {
            copy();
            EXPECT_TRUE(same_bytes(read_buffer(to.handle, blank), source));
        } else {
            EXPECT_TRUE(raises(copy, {ErrorCode::unsupported}, {"gl-compute"}));
        }
    }
}

TEST_P(GlSurfaces, OurResultIsAnObjectOfTheContext) {
    const Image kept = softened(photo.image()).render_to_device(rgba8, {.devices = {device}});
    const NativeView view = kept.native_view();
    ASSERT_EQ(view.kind, computes() ? NativeKind::gl_buffer : NativeKind::gl_texture);
    Bitmap pixels(size, rgba8);
    if (computes()) {
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, view.handle);
        GLuint texture = 0;
        glGenTextures(1, &texture);
        glBindTexture(GL_TEXTURE_2D, texture);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, size.width, size.height, 0, GL_RGBA,
                     GL_UNSIGNED_BYTE, nullptr);
        pixels = read_texture(texture);
    } else {
        pixels = read_texture(view.handle);
    }
    EXPECT_TRUE(matches(pixels, softened(photo)));
}

TEST_P(GlSurfaces, ResultsMoveToAndFromOtherDevices) {
    const RenderOptions elsewhere{.devices = {Device::find("auto")}};
    const GLuint texture = make_texture(Bitmap(size, rgba8));
    const Surface surface = surface_of(texture);
    photo.image().render_to_device(rgba8, elsewhere).render(surface);

    Bitmap back(size, rgba8);
    EXPECT_TRUE(raises([&] { surface.image().render(back.view(), elsewhere); },
                       {ErrorCode::invalid_argument}, {"only there"}));
    surface.image().render_to_device(rgba8).render(back.view(), elsewhere);
    EXPECT_TRUE(same_bytes(back, photo));
}

TEST_P(GlSurfaces, DetachingDeletesNothing) {
    const GLuint texture = make_texture(photo);
    const Surface surface = surface_of(texture);
    const Image image = surface.image();
    render(image);
    surface.detach();

    EXPECT_TRUE(raises([&] { render(image); }, {ErrorCode::invalid_argument}, {"detached"}));
    EXPECT_TRUE(raises([&] { photo.image().render(surface); }, {ErrorCode::invalid_argument},
                       {"detached"}));
    device.release();
    EXPECT_TRUE(same_bytes(read_texture(texture), photo));
}

TEST_P(GlSurfaces, WrongViewsAreRefused) {
    const auto is_refused = [&](const NativeView& view, const std::string& word) {
        return raises([&] { photo.image().render(Surface(device, view)); },
                      {ErrorCode::invalid_argument, ErrorCode::limit_exceeded}, {word});
    };
    const GLuint texture = make_texture(photo);
    EXPECT_TRUE(is_refused(gl_texture(4321, size.width, size.height), "no texture 4321"));
    EXPECT_TRUE(is_refused(gl_texture(texture, 0, 5), "0x5"));
    EXPECT_TRUE(is_refused(gl_texture(texture, 5, 5), "destination is 5x5"));
    EXPECT_TRUE(is_refused(gl_texture(texture, 1 << 20, 5), "limit"));
    EXPECT_TRUE(is_refused(opencl_buffer(&photo, size.width, size.height), "GL's objects"));
    EXPECT_TRUE(is_refused(gl_framebuffer(size.width, size.height), "framebuffer that is bound"));
    if (since(21, 31)) {
        EXPECT_TRUE(is_refused(gl_texture(texture, 38, 21), "is 37x21"));
    }
    if (computes()) {
        EXPECT_TRUE(
            is_refused(gl_buffer(make_buffer(photo), size.width, size.height, rgba16), "bytes"));
    }
    EXPECT_TRUE(raises([&] { Surface(device, gl_framebuffer(4, 4)).image(); },
                       {ErrorCode::invalid_argument}, {"destination"}));
    EXPECT_TRUE(
        raises([&] { Surface(Device::find("gl-fragment"), gl_texture(texture, 4, 4)).detach(); },
               {ErrorCode::invalid_argument}, {"adopt"}));
}

}  // namespace
}  // namespace polyglaze::test
