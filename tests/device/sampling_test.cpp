// The filter language's `pgz_sample`.

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using Sampling = DeviceTest;
POLYGLAZE_DEVICE_SUITE(Sampling);

Image sampled_at(const Image& source, double offset_x, double offset_y) {
    static const Filter filter = Filter::from_source(R"(
        uniform vec2 offset;
        #pragma input(src, 2)
        vec4 mainPixel(ivec2 p) { return pgz_sample(src, p, offset); })");
    return source.apply(filter, {{"offset", std::vector<double>{offset_x, offset_y}}});
}

/// `Picture::at` repeats the edges.
Color bilinear_reference(const Picture& picture, double x, double y) {
    const auto left = static_cast<int>(std::floor(x));
    const auto top = static_cast<int>(std::floor(y));
    Color sum{};
    for (const int row : {top, top + 1}) {
        for (const int column : {left, left + 1}) {
            const double weight = (1 - std::abs(x - column)) * (1 - std::abs(y - row));
            for (std::size_t channel = 0; channel < sum.size(); ++channel) {
                sum[channel] += weight * picture.at(column, row)[channel];
            }
        }
    }
    return sum;
}

TEST_P(Sampling, InterpolatesBilinearlyUnderAnyTiling) {
    const Bitmap source = Bitmap::noise({37, 23}, data32f);
    const Picture values = reference::decode(source);
    for (const Color& offset : {Color{0.25, 0.5}, Color{-1.75, 1.125}, Color{2, -2}}) {
        const Picture expected(source.size(), [&](int x, int y) {
            return bilinear_reference(values, x + offset[0], y + offset[1]);
        });
        const Image image = sampled_at(source.image(), offset[0], offset[1]);
        const Bitmap whole = render(image, data32f);
        EXPECT_TRUE(matches(whole, expected)) << offset[0];
        EXPECT_TRUE(same_bytes(render(image, data32f, {.max_tile_edge = 9}), whole)) << offset[0];
    }
}

TEST_P(Sampling, LeavesOutAPixelThatHasNoWeight) {
    Bitmap source = Bitmap::noise({8, 8}, data32f);
    source.set(4, 4, 0, std::numeric_limits<double>::quiet_NaN());
    const Bitmap result = render(sampled_at(source.image(), 0.5, 0), data32f);
    for (int y = 0; y < 8; ++y) {
        for (int x = 0; x < 8; ++x) {
            EXPECT_EQ(std::isnan(result.get(x, y, 0)), y == 4 && (x == 3 || x == 4))
                << x << ", " << y;
        }
    }
}

TEST_P(Sampling, DoesNotClashWithAFiltersOwnNames) {
    const Bitmap source = Bitmap::noise({9, 7}, data32f);
    const Picture values = reference::decode(source);
    const Filter filter = Filter::from_source(R"(
        #define image src
        #pragma input(src, 1)
        const float offset = 0.5;
        vec4 src(vec2 pixel) { return pgz_sample(image, ivec2(0), pixel); }
        vec4 mainPixel(ivec2 p) { return src(vec2(p) + offset); })");
    const Picture expected(
        source.size(), [&](int x, int y) { return bilinear_reference(values, x + 0.5, y + 0.5); });
    EXPECT_TRUE(matches(render(source.image().apply(filter), data32f), expected));
}

TEST(SamplingErrors, AStageMustDeclareTheInput) {
    const auto compile = [] {
        return Filter::from_source(R"(
            #pragma stage(first)
            #pragma input(src, 1)
            vec4 mainPixel(ivec2 p) { return src(p); }
            #pragma stage(second)
            #pragma input(first, 1)
            vec4 mainPixel(ivec2 p) { return first(p) + pgz_sample(src, p, vec2(0.5)); })");
    };
    EXPECT_TRUE(raises(compile, {ErrorCode::invalid_filter}, {"no #pragma input(src)"}));
}

}  // namespace
}  // namespace polyglaze::test
