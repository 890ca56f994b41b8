// Adopted contexts that answer as the drivers of other vendors do, or as the specifications allow.

#include "gl_application.hpp"

namespace polyglaze::test {
namespace {

class GlDrivers : public GlTest {
protected:
    static constexpr GLint kibibytes_per_gibibyte = 1 << 20;

    /// Has the device describe the context as the spy now shows it.
    void adopt_again() {
        device.release();
        device = adopt_gl_context(GlSpy::load, GetParam().dispatch);
    }

    DeviceLimits limits_with_video_memory(const char* renderer, GLint kibibytes) {
        GlSpy::answers = {.strings = {{GL_RENDERER, renderer}},
                          .integers = {{GL_GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX, kibibytes}},
                          .renamed_extensions = {{"GL_KHR_debug", "GL_NVX_gpu_memory_info"}}};
        adopt_again();
        return device.info().limits;
    }
};
POLYGLAZE_GL_SUITE(GlDrivers);

TEST_P(GlDrivers, WhatASoftwareDriverSaysOfItsVideoMemoryIsIgnored) {
    const std::uint64_t assumed = std::uint64_t{2} << 30;
    for (const GLint garbage : {1, -5, 983'234'416}) {
        EXPECT_EQ(limits_with_video_memory("llvmpipe (LLVM 23.1.1)", garbage).memory, assumed);
        EXPECT_TRUE(matches(render(softened(photo.image())), softened(photo)));
    }
}

TEST_P(GlDrivers, AnApuIsNotConfinedToItsShareOfMemoryAndACardIsDiscrete) {
    const DeviceLimits apu =
        limits_with_video_memory("AMD Radeon 680M (radeonsi)", kibibytes_per_gibibyte / 2);
    EXPECT_TRUE(apu.unified_memory);
    EXPECT_GT(apu.memory, std::uint64_t{1} << 30);

    limits_with_video_memory("Mesa Intel(R) Arc(tm) A750", 8 * kibibytes_per_gibibyte);
    GlSpy::answers.strings[GL_VENDOR] = "Intel";
    adopt_again();
    EXPECT_FALSE(device.info().limits.unified_memory);
    EXPECT_EQ(device.info().limits.memory, std::uint64_t{8} << 30);
}

TEST_P(GlDrivers, AResetIsNoticedThroughTheExtensionOfKhronos) {
    GlSpy::answers.strings[GL_VERSION] = GetParam().es ? "OpenGL ES 3.1" : "4.3";
    GlSpy::answers.renamed_extensions = {{"GL_ARB_robustness", ""}, {"GL_EXT_robustness", ""}};
    if (!since(43, 31)) {
        GlSpy::answers.strings.clear();
    }
    adopt_again();
    const Image kept = softened(photo.image()).render_to_device(rgba8, {.devices = {device}});
    GlSpy::reports_reset = true;
    EXPECT_TRUE(raises([&] { render(kept); }, {ErrorCode::device_lost}));
}

TEST_P(GlDrivers, EveryLimitOnAShadersBuffersIsKept) {
    if (!computes()) {
        GTEST_SKIP() << "it has no buffers";
    }
    const Kernel kernel = Kernel::from_glsl(R"(
        layout(local_size_x = 1) in;
        layout(std430) buffer A { int a[]; };
        layout(std430) buffer B { int b[]; };
        layout(std430) buffer C { int c[]; };
        layout(std430) buffer D { int d[]; };
        layout(std430) buffer E { int e[]; };
        void main() { ++a[0]; ++b[0]; ++c[0]; ++d[0]; ++e[0]; })");
    GlSpy::answers.integers[GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES] = 4;
    adopt_again();
    const auto word = [] { return Buffer::of<int>(1); };
    const auto launch = [&] {
        kernel.launch(1,
                      {{"a", word()}, {"b", word()}, {"c", word()}, {"d", word()}, {"e", word()}},
                      {.devices = {device}});
    };
    EXPECT_TRUE(raises(launch, {ErrorCode::limit_exceeded}, {"5 buffers"}));
}

TEST_P(GlDrivers, ASamplerThatEsLacksIsRefusedInsteadOfGivingBlack) {
    if (!computes() || !GetParam().es) {
        GTEST_SKIP() << "it has every sampler, or no kernels";
    }
    GlSpy::answers = {.strings = {{GL_VERSION, "OpenGL ES 3.1"}},
                      .renamed_extensions = {{"GL_OES_texture_float_linear", ""},
                                             {"GL_OES_texture_border_clamp", ""},
                                             {"GL_EXT_texture_border_clamp", ""}}};
    adopt_again();
    const Kernel kernel = Kernel::from_native_glsl(R"(#version 310 es
        layout(local_size_x = 1) in;
        uniform highp sampler2D picture;
        layout(std430, binding = 0) buffer Seen { float seen; };
        void main() { seen = texture(picture, vec2(0.5)).r; })");
    const Texture texture(1, 1, {TexelType::f32, 1});
    texture.texels().fill(Bytes(7.0F));
    const auto sample = [&](const Sampler& sampler) {
        const Buffer seen = Buffer::of<float>(1);
        kernel.launch(1, {{"picture", texture, sampler}, {"Seen", seen}}, {.devices = {device}})
            .wait();
        return seen.read<float>().at(0);
    };
    EXPECT_TRUE(raises([&] { sample({Filtering::linear}); }, {ErrorCode::unsupported},
                       {"GL_OES_texture_float_linear"}));
    EXPECT_TRUE(raises([&] { sample({.wrapping = Wrapping::zero}); }, {ErrorCode::unsupported},
                       {"GL_OES_texture_border_clamp"}));
    EXPECT_EQ(sample({}), 7);
}

TEST_P(GlDrivers, TransfersAndImagesFollowWhatTheApplicationsShadersWrote) {
    if (!computes()) {
        GTEST_SKIP() << "it has no kernels";
    }
    const Kernel kernel = Kernel::from_native_glsl(R"(#version 310 es
        layout(local_size_x = 1) in;
        layout(r32f, binding = 0) writeonly uniform highp image2D to;
        void main() { imageStore(to, ivec2(0), vec4(5)); })");
    const Texture texture(1, 1, {TexelType::f32, 1});
    GlSpy::barriers = 0;
    kernel.launch(1, {{"to", texture}}, {.devices = {device}}).wait();
    EXPECT_NE(GlSpy::barriers_before_dispatch & GL_SHADER_IMAGE_ACCESS_BARRIER_BIT, 0);

    GlSpy::barriers = 0;
    EXPECT_EQ(texture.texels().read<float>().at(0), 5);
    EXPECT_NE(GlSpy::barriers & GL_FRAMEBUFFER_BARRIER_BIT, 0);
    EXPECT_NE(GlSpy::barriers & GL_BUFFER_UPDATE_BARRIER_BIT, 0);
}

}  // namespace
}  // namespace polyglaze::test
