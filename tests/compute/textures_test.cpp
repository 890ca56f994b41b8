// Images and samplers, in portable kernels and in OpenCL C.

#include "support.hpp"

namespace polyglaze::test {
namespace {

using Textures = ComputeTest;
POLYGLAZE_COMPUTE_SUITE(Textures);

TEST_P(Textures, ImagesAreLoadedAndStoredInTheirFormats) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 3) in;
        layout(rgba8) readonly uniform image2D colors;
        layout(rg16i) writeonly uniform iimage2D pairs;
        layout(r16f) writeonly uniform image2D halves;
        layout(r32ui) uniform uimage2D count;
        void main() {
            ivec2 p = ivec2(gl_GlobalInvocationID.x, 0);
            vec4 color = imageLoad(colors, p);
            imageStore(pairs, p, ivec4(round(-255.0 * color.g), imageSize(colors).x, 0, 0));
            imageStore(halves, p, vec4(p.x + 1));
            imageAtomicAdd(count, ivec2(0), 2u);
        })");
    const Texture colors(2, 1, {TexelType::unorm8, 4});
    const Texture pairs(3, 1, {TexelType::i16, 2});
    const Texture halves(3, 1, {TexelType::f16, 1});
    const Texture count(1, 1, {TexelType::u32, 1});
    colors.texels().write(std::vector<std::uint8_t>{1, 2, 3, 4, 5, 250, 7, 8});
    count.texels().fill(Bytes(1));
    launch(kernel, 1, {{"colors", colors}, {"pairs", pairs}, {"halves", halves}, {"count", count}});
    EXPECT_EQ(pairs.texels().read<std::int16_t>(),
              (std::vector<std::int16_t>{-2, 2, -250, 2, 0, 2}));
    EXPECT_EQ(halves.texels().read<std::uint16_t>(),
              (std::vector<std::uint16_t>{0x3c00, 0x4000, 0x4200}));
    EXPECT_EQ(count.texels().read<std::int32_t>(), Ints{7});
    EXPECT_TRUE(raises(
        [&] {
            launch(kernel, 1,
                   {{"colors", pairs}, {"pairs", pairs}, {"halves", halves}, {"count", count}});
        },
        {ErrorCode::invalid_argument}, {"colors", "format"}));
}

struct Sampling {
    Sampler sampler;
    Floats expected;
};

/// The expected samples of the texels 8 16 24 32, at -1.5, 1.25, 3.75 and 5.5 texels from the left
/// edge.
std::vector<Sampling> samplings() {
    return {{{Filtering::nearest, Wrapping::edge}, {8, 16, 32, 32}},
            {{Filtering::nearest, Wrapping::mirror}, {16, 16, 32, 24}},
            {{Filtering::linear, Wrapping::repeat}, {24, 14, 26, 16}},
            {{Filtering::linear, Wrapping::zero}, {0, 14, 24, 0}}};
}

void expect_samples(const std::function<void(const Texture&, const Sampler&, const Buffer&,
                                             const Buffer&)>& sample) {
    const Texture texture(4, 1, {TexelType::f32, 1});
    texture.texels().write(Floats{8, 16, 24, 32});
    const Buffer places = Buffer::from(Floats{-1.5F / 4, 1.25F / 4, 3.75F / 4, 5.5F / 4});
    const Buffer seen = Buffer::of<float>(4);
    for (const auto& [sampler, expected] : samplings()) {
        sample(texture, sampler, places, seen);
        EXPECT_EQ(seen.read<float>(), expected);
    }
}

TEST_P(Textures, SamplersFilterAndWrap) {
    const Kernel kernel = glsl(R"(
        layout(local_size_x = 4) in;
        uniform sampler2D picture;
        layout(std430) buffer Places { float places[]; };
        layout(std430) buffer Seen { float seen[]; };
        void main() {
            uint i = gl_LocalInvocationID.x;
            seen[i] = texture(picture, vec2(places[i], 0.5)).r * texelFetch(picture, ivec2(0), 0).a;
        })");
    expect_samples([&](auto& texture, auto& sampler, auto& places, auto& seen) {
        launch(kernel, 1, {{"picture", texture, sampler}, {"places", places}, {"seen", seen}});
    });
}

TEST_P(Textures, NativeKernelsGetTheDriversImages) {
    if (!takes_opencl_c_or_glsl()) {
        GTEST_SKIP() << "the device takes neither OpenCL C nor GLSL of its own";
    }
    const Texture texture(2, 2, {TexelType::f32, 4});
    texture.texels().fill(Bytes(1.0F));
    const Kernel store = is_opencl() ? Kernel::from_opencl(R"(
        __attribute__((reqd_work_group_size(1, 1, 1)))
        kernel void store(write_only image2d_t to) { write_imagef(to, (int2)(1, 0), (float4)(5)); })",
                                                           "store")
                                     : Kernel::from_native_glsl(R"(#version 310 es
        layout(local_size_x = 1) in;
        layout(rgba32f, binding = 1) writeonly uniform highp image2D to;
        void main() { imageStore(to, ivec2(1, 0), vec4(5)); })");
    launch(store, 1, {{"to", texture}});
    EXPECT_EQ(texture.texels().read<float>(),
              (Floats{1, 1, 1, 1, 5, 5, 5, 5, 1, 1, 1, 1, 1, 1, 1, 1}));
    if (!is_opencl()) {
        return;
    }
    const Kernel sample = Kernel::from_opencl(R"(
        kernel void look(read_only image2d_t picture, sampler_t how, global const float* places,
                         global float* seen) {
            int i = get_global_id(0);
            seen[i] = read_imagef(picture, how, (float2)(places[i], 0.5f)).x;
        })",
                                              "look");
    expect_samples([&](auto& picture, auto& sampler, auto& places, auto& seen) {
        launch(sample, 4,
               {{"picture", picture}, {"how", sampler}, {"places", places}, {"seen", seen}});
    });
}

}  // namespace
}  // namespace polyglaze::test
