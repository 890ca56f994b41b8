// The default schedule's sweeps on real devices. Each must give the bytes of the unfused plan, in
// which every read is a load.

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "api/internals.hpp"
#include "api/render_options.hpp"
#include "compiler/backends/registry.hpp"
#include "devices_under_test.hpp"
#include "image/graph/apply/apply.hpp"
#include "image/render/render.hpp"

namespace polyglaze::image::test {
namespace {

/// Takes its taps down first, and has a loop that no guess unrolls.
constexpr std::string_view down_then_across = R"(
    #pragma alpha(premultiplied)
    uniform int radius = 5;
    #pragma stage(down)
    #pragma input(src, 0, radius + 1)
    vec4 mainPixel(ivec2 p) {
        vec4 sum = vec4(0);
        for (int i = -radius; i <= radius; ++i) sum += src(p + ivec2(0, i + 1));
        return sum / float(2 * radius + 1);
    }
    #pragma stage(across)
    #pragma input(down, radius, 0)
    vec4 mainPixel(ivec2 p) {
        vec4 sum = vec4(0);
        for (int i = -radius; i <= radius; ++i) sum += down(p + ivec2(i, 0));
        return sum / float(2 * radius + 1);
    })";

/// Its line buffers have equal, constant and unused channels, and one window feeds another.
constexpr std::string_view several_stages = R"(
    #pragma stage(slopes)
    #pragma use(luminance = grey(src))
    #pragma input(luminance, 1)
    vec4 mainPixel(ivec2 p) { return vec4(luminance(p + 1).r, luminance(p - 1).g, 0.25, 1); }
    #pragma stage(result)
    #pragma use(once = box(slopes, radius = 2))
    #pragma use(twice = box(once, radius = 3))
    vec4 mainColor(vec4 twice, vec4 once) { return vec4(twice.r, twice.b, once.g, twice.a); })";

/// Its runs lie along the rows, although it also reads up and down.
constexpr std::string_view wide_square = R"(
    uniform int radius = 5;
    #pragma input(src, 6, 2)
    vec4 mainPixel(ivec2 p) {
        vec4 sum = vec4(0);
        for (int y = -2; y <= 2; ++y) {
            for (int x = -radius; x <= radius; ++x) sum = 0.9 * sum + 0.1 * src(p + ivec2(x, y));
        }
        return sum;
    })";

std::vector<std::uint32_t> bits_of_render(const ImageValue& image, const RenderOptions& options) {
    const Size& size = image.node->size;
    std::vector<std::uint32_t> bits(4 * size.pixels());
    PixelFormat format = rgba32f;
    format.encoding = image.format.encoding;
    render_to_host(image, {bits.data(), size.width, size.height, format},
                   api::settings_from(options));
    return bits;
}

bool rounds_reproducibly(const Device& device) {
    const hal::Description& info = Internals::of(device)->info();
    return compiler::backend_for(info.code.format).features(info).has_precise;
}

TEST(Sweeps, GiveTheBytesOfTheUnfusedPlanOnOpaqueAndTransparentPixels) {
    const Size size{270, 43};
    std::mt19937 random(1);
    std::vector<std::uint32_t> pixels(size.pixels());
    for (std::int64_t index = 0; index < size.pixels(); ++index) {
        const bool is_opaque = index % size.width < 200 || index / size.width < 25;
        pixels[index] = static_cast<std::uint32_t>(random()) | (is_opaque ? 0xFF000000U : 0U);
    }
    const ImageValue source = host_value({pixels.data(), size.width, size.height, rgba8});
    const auto unsharp = [](const ImageValue& image, double sigma) {
        return apply(*load_builtin_filter("unsharp"), image, {{"sigma", std::vector{sigma}}});
    };
    const std::vector<ImageValue> images{
        unsharp(source, 2),
        unsharp(unsharp(source, 1), 1),  // Two of its loops buffer the same alpha.
        apply(*load_builtin_filter("blur"), source, {{"sigma", std::vector{4.0}}}),
        apply(*load_filter_source(std::string(down_then_across), "test"), source, {}),
        apply(*load_filter_source(std::string(wide_square), "test"), source, {}),
        apply(*load_filter_source(std::string(several_stages), "test"), source, {})};
    for (const Device& device : devices_under_test()) {
        for (std::size_t index = 0; index < images.size() && rounds_reproducibly(device); ++index) {
            const auto unfused =
                bits_of_render(images[index], {.devices = {device}, .fuse = false});
            RenderOptions options{.devices = {device}};
            EXPECT_TRUE(bits_of_render(images[index], options) == unfused) << index;
            options.max_tile_edge = 37;
            EXPECT_TRUE(bits_of_render(images[index], options) == unfused) << index << " in tiles";
        }
    }
}

TEST(Passes, DivideAndTakeRootsAsIeeeSays) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const std::vector<float> numbers{0, 1, -3, 7, 49, 1e-20F, 0.1F, 3e38F, infinity, -infinity};
    std::vector<float> pixels;
    for (const float a : numbers) {
        for (const float b : numbers) {
            pixels.insert(pixels.end(), {a, b, 0, 0});
        }
    }
    const std::int64_t count = std::ssize(pixels) / 4;
    const ImageValue image =
        apply(*load_filter_source(R"(
            vec4 mainColor(vec4 src) { return vec4(src.x / src.y, sqrt(src.x), 0, 0); })",
                                  "test"),
              host_value({pixels.data(), count, 1, as_plain_data(rgba32f)}), {});
    const auto is_right = [](std::uint32_t bits, float exact) {
        const auto found = std::bit_cast<float>(bits);
        const bool is_flushed = std::fpclassify(exact) == FP_SUBNORMAL && found == 0;
        return found == exact || is_flushed || (std::isnan(found) && std::isnan(exact));
    };
    for (const Device& device : devices_under_test()) {
        const hal::Description& info = Internals::of(device)->info();
        if (!compiler::backend_for(info.code.format).features(info).has_exact_division) {
            continue;
        }
        const std::vector<std::uint32_t> bits = bits_of_render(image, {.devices = {device}});
        for (std::size_t at = 0; at < pixels.size(); at += 4) {
            const float a = pixels[at];
            const float b = pixels[at + 1];
            EXPECT_TRUE(is_right(bits[at], a / b)) << a << " / " << b;
            EXPECT_TRUE(is_right(bits[at + 1], std::sqrt(a))) << "the root of " << a;
        }
    }
}

}  // namespace
}  // namespace polyglaze::image::test
