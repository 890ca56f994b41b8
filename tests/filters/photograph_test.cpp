// sharpen and tonemap.

#include <algorithm>
#include <cmath>

#include "colorimetry.hpp"
#include "resampling.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

double lightness_of(double y) {
    return y > 216.0 / 24389 ? 1.16 * std::cbrt(y) - 0.16 : y * 24389 / 2700;
}

double luminance_at(double lightness) {
    return lightness > 0.08 ? std::pow((lightness + 0.16) / 1.16, 3) : lightness * 2700 / 24389;
}

/// The reference for `sharpen`, for an opaque picture.
Picture sharpened(const Picture& source, double amount, double threshold, double halo) {
    const Picture lightness = source.map([](const Color& color) {
        return Color{lightness_of(luma(color)), 0, 0, 1};
    });
    const Picture soft = reference::blur(lightness, 1);
    return Picture(source.size(), [&](int x, int y) {
        Range allowed;
        for (int index = 0; index < 9; ++index) {
            const double other = lightness.at(x + index % 3 - 1, y + index / 3 - 1)[0];
            allowed.include({other - halo});
            allowed.include({other + halo});
        }
        const double own = lightness.at(x, y)[0];
        const double detail = own - soft.at(x, y)[0];
        const double change = std::copysign(std::max(std::abs(detail) - threshold, 0.0), detail);
        const double wanted = std::max(allowed.clamp({own + amount * change})[0], 0.0);
        const double gain = (luminance_at(wanted) + 0.001) / (luminance_at(own) + 0.001);
        Color color = source.at(x, y);
        for (int i = 0; i < 3; ++i) {
            color[i] = (color[i] + 0.001) * gain - 0.001;
        }
        return color;
    });
}

using Photograph = FilterTest;
POLYGLAZE_DEVICE_SUITE(Photograph);

TEST_P(Photograph, SharpenWorksOnLightnessWithinItsLimits) {
    const Bitmap& source = samples().back();
    const Picture light = reference::decode(source);
    EXPECT_TRUE(gives(source.image().apply("sharpen"), sharpened(light, 1.5, 0.01, 0.04)));
    EXPECT_TRUE(
        gives(source.image().apply("sharpen", {{"amount", 9}, {"threshold", 0}, {"halo", 0}}),
              sharpened(light, 9, 0, 0)));
    EXPECT_TRUE(
        same_bytes(render(source.image().apply("sharpen", {{"threshold", 1}}), rgba8), source));
}

TEST_P(Photograph, TonemapKeepsShadowsAndHuesAndEndsAtWhite) {
    const std::vector<Color> colors{{0.4, 0.2, 0.1}, {4, 2, 1}, {8, 8, 8}, {-0.1, 0.4, 0.1}};
    Bitmap source({4, 1}, rgba32f);
    for (int x = 0; x < 4; ++x) {
        for (int channel = 0; channel < 4; ++channel) {
            source.set(x, 0, channel, channel == 3 ? 1 : colors[x][channel]);
        }
    }
    const Picture result =
        reference::decode(render(source.image().apply("tonemap", {{"peak", 8}}), rgba32f));
    EXPECT_NEAR(result.at(0, 0)[0], 0.4, 1e-4);
    EXPECT_GT(result.at(1, 0)[0], 0.9);
    EXPECT_LT(result.at(1, 0)[0], 1);
    EXPECT_NEAR(result.at(1, 0)[2] / result.at(1, 0)[0], 0.25, 1e-4);
    EXPECT_NEAR(result.at(2, 0)[1], 1, 1e-4);
    EXPECT_NEAR(result.at(3, 0)[0], 0, 1e-4);
    EXPECT_NEAR(luma(result.at(3, 0)), luma(colors[3]), 1e-4);
}

}  // namespace
}  // namespace polyglaze::test
