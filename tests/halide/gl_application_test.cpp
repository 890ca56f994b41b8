// The GL modules in the context of an application that defines no hooks.

#include <future>

#include "embedding/gl_application.hpp"
#include "recording.hpp"

namespace halide_test {
namespace {

using polyglaze::test::Bitmap;
using polyglaze::test::gl_kinds;
using polyglaze::test::GlContext;

class InOwnersContext : public polyglaze::test::GlTest {
protected:
    static Bitmap pixels_of(const Buffer& interleaved) {
        Bitmap pixels({interleaved.width(), interleaved.height()}, polyglaze::rgba8);
        std::memcpy(pixels.view().data, interleaved.data(), interleaved.size_in_bytes());
        return pixels;
    }

    static GLint integer(GLenum name) {
        GLint value = 0;
        glGetIntegerv(name, &value);
        return value;
    }

    Errors errors;
    Recording recording{"pointwise"};
    Buffer& input = recording.buffers.at("src");
    Buffer& output = recording.buffers.at("out");
    polyglaze::test::Size extent{output.width(), output.height()};
};

POLYGLAZE_GL_SUITE(InOwnersContext);

TEST_P(InOwnersContext, WrappedTexturesAreReadAndWrittenAndNeverDeleted) {
    const GLuint source = make_texture(pixels_of(input));
    const GLuint result = make_texture(Bitmap::noise(extent, polyglaze::rgba8));
    input.set_host_dirty(false);
    ASSERT_EQ(halide_opengl_wrap_texture(nullptr, input, source), 0);
    ASSERT_EQ(halide_opengl_wrap_texture(nullptr, output, result), 0);
    EXPECT_EQ(output.raw_buffer()->device, result);
    EXPECT_EQ(halide_opengl_get_texture(nullptr, output), result);
    ASSERT_EQ(recording.replay(), 0);
    EXPECT_TRUE(recording.is_right());
    EXPECT_TRUE(same_bytes(read_texture(result, extent), pixels_of(output)));

    halide_opengl_detach_texture(nullptr, input);
    halide_device_free(nullptr, output);
    halide_device_release(nullptr, halide_opengl_device_interface());
    EXPECT_TRUE(glIsTexture(source) && glIsTexture(result));
    EXPECT_NE(halide_opengl_wrap_texture(nullptr, output, 999), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("no texture 999"));
}

TEST_P(InOwnersContext, TheBoundFramebufferIsDrawnToAndTheStateIsKept) {
    const GLuint canvas = make_texture(Bitmap::noise(extent, polyglaze::rgba8));
    const GLuint framebuffer = make_framebuffer(canvas);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ZERO, GL_ONE);
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, 1, 1);
    glActiveTexture(GL_TEXTURE3);
    glEnable(0xDEAD);
    output.set_host_dirty();
    ASSERT_EQ(halide_opengl_wrap_render_target(nullptr, output), 0);
    ASSERT_EQ(halide_copy_to_device(nullptr, output, halide_opengl_device_interface()), 0);
    ASSERT_EQ(recording.replay(), 0);
    EXPECT_TRUE(recording.is_right());

    EXPECT_EQ(glGetError(), GL_INVALID_ENUM);
    EXPECT_TRUE(glIsEnabled(GL_BLEND) && glIsEnabled(GL_SCISSOR_TEST));
    EXPECT_EQ(integer(GL_ACTIVE_TEXTURE), GL_TEXTURE3);
    EXPECT_EQ(integer(GL_FRAMEBUFFER_BINDING), framebuffer);
    EXPECT_EQ(integer(GL_CURRENT_PROGRAM), 0);
    EXPECT_TRUE(same_bytes(read_texture(canvas, extent), pixels_of(output)));
}

TEST_P(InOwnersContext, ProgramsAreBuiltOnceAndAReleaseDeletesAll) {
    const auto count_of = [](GLboolean (*exists)(GLuint)) {
        int count = 0;
        for (GLuint name = 1; name < 200; ++name) {
            count += exists(name);
        }
        return count;
    };
    for (int round = 0; round < 3; ++round) {
        ASSERT_EQ(Recording("blur").replay(), 0);
        EXPECT_EQ(count_of(glIsProgram), 1);
        EXPECT_EQ(count_of(glIsTexture), 2);
    }
    halide_device_release(nullptr, halide_opengl_device_interface());
    EXPECT_EQ(count_of(glIsProgram) + count_of(glIsTexture), 0);
}

TEST_P(InOwnersContext, AfterALossNoOldNameIsUsedOrDeleted) {
    ASSERT_EQ(recording.replay(), 0);
    const auto old_name = static_cast<GLuint>(output.raw_buffer()->device);
    context = std::make_unique<GlContext>(GetParam());
    device.report_lost();
    halide_opengl_context_lost(nullptr);
    glBindTexture(GL_TEXTURE_2D, GetParam().core ? make_texture(photo) : old_name);
    const GLint bystander = integer(GL_TEXTURE_BINDING_2D);

    EXPECT_NE(output.copy_to_host(), 0);
    EXPECT_THAT(Errors::take(), HasSubstr("lost"));
    output.device_free();
    ASSERT_EQ(recording.replay(), 0);
    EXPECT_TRUE(recording.is_right());
    EXPECT_TRUE(glIsTexture(bystander));
}

TEST_P(InOwnersContext, AnotherThreadGetsAnErrorForItsBuffersAndAContextForNewOnes) {
    ASSERT_EQ(recording.replay(), 0);
    std::async(std::launch::async, [&] {
        EXPECT_NE(output.copy_to_host(), 0);
        EXPECT_THAT(Errors::take(), HasSubstr("not current on this thread"));
        Recording elsewhere("pointwise");
        ASSERT_EQ(elsewhere.replay(), 0);
        EXPECT_TRUE(elsewhere.is_right());
    }).get();
    EXPECT_TRUE(recording.is_right());
}

TEST_P(InOwnersContext, AGraphReadsTheTextureThatAKernelDrew) {
    ASSERT_EQ(recording.replay(), 0);
    Bitmap seen(extent, polyglaze::rgba8);
    polyglaze::halide_surface(*output.raw_buffer()).image().render(seen.view());
    ASSERT_TRUE(recording.is_right());
    EXPECT_TRUE(same_bytes(seen, pixels_of(output)));
}

class InOwnersComputeContext : public InOwnersContext {};
INSTANTIATE_TEST_SUITE_P(In, InOwnersComputeContext, testing::Values(gl_kinds[0], gl_kinds[3]),
                         testing::PrintToStringParamName());

TEST_P(InOwnersComputeContext, AStorageBufferIsWrappedAndTheBindingsAreKept) {
    const polyglaze::PixelFormat grey{polyglaze::SampleType::f32, 1};
    const GLuint name = make_buffer(Bitmap({1, 1}, grey));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, name);
    Buffer numbers = noise(halide_type_of<std::int16_t>(), {9, 9});
    Buffer expected = zeros(halide_type_of<int>(), {});
    Buffer total = host_copy(expected);
    ASSERT_EQ(total.device_wrap_native(halide_openglcompute_device_interface(), name), 0);
    ASSERT_EQ(call(cpu_reduction_argv, numbers, expected), 0);
    ASSERT_EQ(call(openglcompute_reduction_argv, numbers, total), 0);

    Bitmap result = read_buffer(name, Bitmap({1, 1}, grey));
    EXPECT_EQ(*reinterpret_cast<int*>(result.storage().data()), expected.as<int>()());
    GLint bound = 0;
    glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, 0, &bound);
    EXPECT_EQ(bound, name);
}

}  // namespace
}  // namespace halide_test
