// The built-in filters, the reference pipeline and the guide's examples, against float64.

#include <algorithm>
#include <cmath>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using Builtins = DeviceTest;
POLYGLAZE_DEVICE_SUITE(Builtins);

constexpr PixelFormat grey_alpha8{SampleType::u8, 2};
constexpr Size photo_size{131, 67};
constexpr std::array<Size, 6> awkward_sizes{{{1, 1}, {1, 9}, {9, 1}, {2, 3}, {17, 16}, photo_size}};

Image pipeline(const Image& source, double stops = 0.3) {
    return source.apply("unsharp", {{"sigma", 2}, {"amount", 0.8}})
        .apply("exposure", {{"stops", stops}})
        .apply("saturation", {{"amount", 1.2}});
}

Picture expected_pipeline(const Bitmap& source, double stops = 0.3) {
    const Picture sharpened = reference::unsharp(reference::decode(source), 2, 0.8);
    return reference::saturation(reference::exposure(sharpened, stops), 1.2);
}

TEST_P(Builtins, PipelineMatchesForEveryChannelCountAndSize) {
    // Without shared memory, decoding is a pass of its own, so that it is not repeated for each
    // tap.
    const std::uint64_t most_passes = GetParam().info().limits.shared_memory > 0 ? 2 : 3;
    for (const PixelFormat& format : {rgba8, rgb8, grey_alpha8, grey8}) {
        for (const Size size : awkward_sizes) {
            const Bitmap source = Bitmap::noise(size, format);
            const Bitmap result = render(pipeline(source.image()), format);
            EXPECT_TRUE(matches(result, expected_pipeline(source)));
            EXPECT_LE(report().passes, most_passes) << report().explanation;
        }
    }
}

TEST_P(Builtins, FusionChangesNoByte) {
    const Bitmap source = Bitmap::noise(photo_size, rgba8);
    const Bitmap fused = render(pipeline(source.image()), rgba8);
    const std::uint64_t fused_passes = report().passes;
    const Bitmap unfused = render(pipeline(source.image()), rgba8, {.fuse = false});
    EXPECT_GT(report().passes, fused_passes);
    EXPECT_TRUE(matches(unfused, expected_pipeline(source)));

    // The driver of an older GL may fuse products with sums as it likes.
    const DeviceInfo& device = GetParam().info();
    const bool may_contract =
        device.api.starts_with("gl") && device.name.find("OpenGL 4") == std::string::npos;
    std::size_t differences = 0;
    for (std::size_t i = 0; i < fused.bytes().size(); ++i) {
        const int difference = std::abs(fused.bytes()[i] - unfused.bytes()[i]);
        ASSERT_LE(difference, may_contract ? 1 : 0) << "at byte " << i;
        differences += difference;
    }
    EXPECT_LT(differences, fused.bytes().size() / 50);
}

TEST_P(Builtins, AnotherSizeOrValueCompilesNothing) {
    const Bitmap first = Bitmap::noise(photo_size, rgba8);
    render(pipeline(first.image()), rgba8);

    const Bitmap second = Bitmap::noise({200, 90}, rgba8);
    const Bitmap result = render(pipeline(second.image(), -1.5), rgba8);
    EXPECT_EQ(report().programs_compiled, 0U);
    EXPECT_TRUE(matches(result, expected_pipeline(second, -1.5)));
}

// The largest sigmas reach beyond both shared memory and the image.
TEST_P(Builtins, BlurMatchesAtEverySigma) {
    for (const double sigma : {0.0, 0.3, 2.0, 8.0, 20.0, 40.0}) {
        for (const Size size : {Size{1, 1}, Size{3, 50}, Size{83, 41}}) {
            const Bitmap source = Bitmap::noise(size, rgba8);
            const Bitmap result = render(source.image().apply("blur", {{"sigma", sigma}}), rgba8);
            EXPECT_TRUE(matches(result, reference::blur(reference::decode(source), sigma)))
                << "sigma " << sigma;
        }
    }
}

TEST_P(Builtins, TransparentPixelsContributeNoColorToABlur) {
    Bitmap square({48, 48}, rgba8);
    for (int y = 0; y < 48; ++y) {
        for (int x = 0; x < 48; ++x) {
            const bool inside = std::min(x, y) >= 16 && std::max(x, y) < 32;
            for (int channel = 0; channel < 4; ++channel) {
                square.set(x, y, channel, inside ? 1 : 0);
            }
        }
    }
    const Bitmap result = render(square.image().apply("blur", {{"sigma", 3}}), rgba8);
    EXPECT_TRUE(matches(result, reference::blur(reference::decode(square), 3)));
    for (int x = 10; x < 20; ++x) {
        EXPECT_EQ(result.get(x, 24, 0), 1) << "the edge darkened at " << x;
        EXPECT_LT(result.get(x, 24, 3), result.get(x + 1, 24, 3)) << "at " << x;
    }
}

TEST_P(Builtins, UnsharpMatches) {
    const Bitmap source = Bitmap::noise({83, 41}, rgb8);
    for (const double sigma : {0.0, 0.7, 20.0}) {
        const Image sharp = source.image().apply("unsharp", {{"sigma", sigma}, {"amount", 1.5}});
        const Picture expected = reference::unsharp(reference::decode(source), sigma, 1.5);
        EXPECT_TRUE(matches(render(sharp, rgb8), expected)) << "sigma " << sigma;
    }
}

TEST_P(Builtins, ExposureMatches) {
    const Bitmap source = Bitmap::noise(photo_size, rgba8);
    for (const double stops : {-64.0, -2.5, 0.0, 0.3, 64.0}) {
        const Bitmap result = render(source.image().apply("exposure", {{"stops", stops}}), rgba8);
        EXPECT_TRUE(matches(result, reference::exposure(reference::decode(source), stops)))
            << stops << " stops";
    }
}

TEST_P(Builtins, SaturationMatches) {
    const Bitmap source = Bitmap::noise(photo_size, rgba8);
    for (const double amount : {-1.0, 0.0, 1.0, 3.0}) {
        const Image saturated = source.image().apply("saturation", {{"amount", amount}});
        const Picture expected = reference::saturation(reference::decode(source), amount);
        EXPECT_TRUE(matches(render(saturated, rgba8), expected)) << "amount " << amount;
    }
}

TEST_P(Builtins, ExampleColorFilterMatches) {
    const Filter threshold = Filter::from_source(R"(
        uniform float level = 0.5;
        vec4 mainColor(vec4 c) { return vec4(step(level, c.rgb), c.a); })");
    for (const Size size : awkward_sizes) {
        const Bitmap source = Bitmap::noise(size, rgba8);
        const Picture expected =
            reference::decode(source).map_rgb([](double value) { return value < 0.5 ? 0 : 1; });
        EXPECT_TRUE(matches(render(source.image().apply(threshold), rgba8), expected));
    }
}

TEST_P(Builtins, ExamplePixelFilterMatches) {
    const Filter edges = Filter::from_source(R"(
        #pragma input(src, radius)
        uniform int radius = 2;
        vec4 mainPixel(ivec2 p) {
            return abs(src(p + ivec2(radius, 0)) - src(p - ivec2(radius, 0))) + vec4(0, 0, 0, 1);
        })");
    for (const Size size : awkward_sizes) {
        const Bitmap source = Bitmap::noise(size, rgba8);
        const Picture linear = reference::decode(source);
        const Picture expected(size, [&](int x, int y) {
            Color color{0, 0, 0, 1};
            for (int i = 0; i < 4; ++i) {
                color[i] += std::abs(linear.at(x + 2, y)[i] - linear.at(x - 2, y)[i]);
            }
            return color;
        });
        EXPECT_TRUE(matches(render(source.image().apply(edges), rgba8), expected));
    }
}

}  // namespace
}  // namespace polyglaze::test
