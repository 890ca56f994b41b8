// The blocks that a graphics card gets for passes without line buffers, on every device: wide
// accesses inside the image, single pixels at its edges and in unaligned rows, and reused rows.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "api/render_options.hpp"
#include "devices_under_test.hpp"
#include "image/graph/apply/apply.hpp"
#include "image/plan/cost/cost_model.hpp"
#include "image/render/render.hpp"

namespace polyglaze::image::test {
namespace {

/// An image of random bytes.
struct Noise {
    Noise(Size image_size, int channel_count)
        : size(image_size), channels(channel_count), bytes(size.pixels() * channels) {
        std::mt19937 random(static_cast<unsigned>(bytes.size()));
        std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(random()); });
    }

    double at(std::int64_t x, std::int64_t y, int channel) const {
        x = std::clamp<std::int64_t>(x, 0, size.width - 1);
        y = std::clamp<std::int64_t>(y, 0, size.height - 1);
        return bytes[(y * size.width + x) * channels + channel];
    }

    Size size;
    int channels;
    std::vector<std::uint8_t> bytes;
};

using ExpectedSample = std::function<double(std::int64_t x, std::int64_t y, int channel)>;

Schedule schedule_of_card(const GraphShape& shape, hal::Description description) {
    description.kind = DeviceKind::gpu;
    // With few compute units, a work group's column has several blocks.
    description.limits.compute_units = 1;
    return default_schedule(shape, description, SampleType::f32);
}

/// Renders whole, and in tiles whose buffers start at unaligned columns.
void expect_samples(const Noise& noise, std::string_view filter, const ExpectedSample& expected) {
    const PixelFormat format = as_plain_data({SampleType::u8, noise.channels});
    const ImageValue source =
        host_value({noise.bytes.data(), noise.size.width, noise.size.height, format});
    const ImageValue image = apply(*load_filter_source(std::string(filter), "test"), source, {});
    const auto [width, height] = image.node->size;
    for (const Device& device : devices_under_test()) {
        for (const int tile_edge : {0, 141}) {
            RenderSettings settings = api::settings_from({.devices = {device}});
            settings.request.max_tile_edge = tile_edge;
            settings.request.schedule = schedule_of_card;
            std::vector<std::uint8_t> result(width * height * noise.channels);
            render_to_host(image, {result.data(), width, height, format}, settings);
            double worst = 0;
            for (std::int64_t at = 0; at < std::ssize(result); ++at) {
                const std::int64_t pixel = at / noise.channels;
                const auto channel = static_cast<int>(at % noise.channels);
                const double wanted = expected(pixel % width, pixel / width, channel);
                worst = std::max(worst, std::abs(result[at] - wanted));
            }
            EXPECT_LT(worst, 0.51) << device.info().id << ", tiles of " << tile_edge;
        }
    }
}

TEST(Patches, MirrorRunsOfWholePixels) {
    const Noise noise({268, 19}, 4);
    constexpr std::string_view mirror = R"(
        #pragma input(src, 0)
        #pragma map(src, mat3x2(-1, 0, 0, 1, src_size.x, 0))
        vec4 mainPixel(ivec2 p) { return src(ivec2(src_size.x - 1 - p.x, p.y)); })";
    expect_samples(noise, mirror, [&](std::int64_t x, std::int64_t y, int channel) {
        return noise.at(noise.size.width - 1 - x, y, channel);
    });
}

TEST(Patches, TurnThreeChannelsAsWords) {
    const Noise noise({148, 44}, 3);
    constexpr std::string_view turn = R"(
        #pragma input(src, 0)
        #pragma map(src, mat3x2(0, 1, -1, 0, src_size.x, 0))
        #pragma size(src_size.y, src_size.x)
        vec4 mainPixel(ivec2 p) { return src(ivec2(src_size.x - 1 - p.y, p.x)); })";
    expect_samples(noise, turn, [&](std::int64_t x, std::int64_t y, int channel) {
        return noise.at(noise.size.width - 1 - y, x, channel);
    });
}

TEST(Patches, ShareTheLoadsOfASmallStencil) {
    const Noise noise({396, 19}, 3);
    constexpr std::string_view stencil = R"(
        #pragma input(src, 1)
        vec4 mainPixel(ivec2 p) {
            return max(min(src(p + ivec2(-1, -1)), src(p + ivec2(1, 0))),
                       min(src(p + ivec2(-1, 1)), min(src(p), src(p + ivec2(1, 1)))));
        })";
    expect_samples(noise, stencil, [&](std::int64_t x, std::int64_t y, int channel) {
        const auto at = [&](int right, int down) { return noise.at(x + right, y + down, channel); };
        return std::max(std::min(at(-1, -1), at(1, 0)), std::min({at(-1, 1), at(0, 0), at(1, 1)}));
    });
}

TEST(Patches, ReuseTheRowsOfAnEnlargement) {
    const Noise noise({200, 50}, 1);
    constexpr std::string_view enlarge = R"(
        #pragma input(src, 1)
        #pragma map(src, mat3x2(0.625, 0, 0, 0.625, 0, 0))
        #pragma size(src_size.x * 8 / 5, src_size.y * 8 / 5)
        vec4 mainPixel(ivec2 p) {
            return pgz_sample(src, ivec2(0), 0.625 * (vec2(p) + 0.5) - 0.5);
        })";
    expect_samples(noise, enlarge, [&](std::int64_t x, std::int64_t y, int channel) {
        const double across = 0.625 * (static_cast<double>(x) + 0.5) - 0.5;
        const double down = 0.625 * (static_cast<double>(y) + 0.5) - 0.5;
        const auto left = static_cast<std::int64_t>(std::floor(across));
        const auto top = static_cast<std::int64_t>(std::floor(down));
        const auto along = [&](std::int64_t row) {
            return std::lerp(noise.at(left, row, channel), noise.at(left + 1, row, channel),
                             across - std::floor(across));
        };
        return std::lerp(along(top), along(top + 1), down - std::floor(down));
    });
}

TEST(Patches, StayInsideAnEnlargementWhoseColumnsMoveWithTheRow) {
    const Noise noise({32, 32}, 4);
    constexpr std::string_view shear = R"(
        #pragma input(src, 3, 1)
        #pragma map(src, 0.5)
        #pragma size(2 * src_size.x, 2 * src_size.y)
        vec4 mainPixel(ivec2 p) {
            ivec2 at = p / 2 + ivec2(p.y % 3, 0);
            return max(src(at), src(at + ivec2(0, 1)));
        })";
    expect_samples(noise, shear, [&](std::int64_t x, std::int64_t y, int channel) {
        const std::int64_t column = x / 2 + y % 3;
        return std::max(noise.at(column, y / 2, channel), noise.at(column, y / 2 + 1, channel));
    });
}

}  // namespace
}  // namespace polyglaze::image::test
