// Inputs that are read through a map.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <utility>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using Maps = DeviceTest;
POLYGLAZE_DEVICE_SUITE(Maps);

/// It reads at an offset from the anchor, which may be beyond its reach.
Image mapped(const Image& source, const std::vector<double>& matrix,
             const std::vector<double>& offset = {0, 0}) {
    static const Filter filter = Filter::from_source(R"(
        uniform mat3 matrix;
        uniform ivec2 offset;
        #pragma input(src, 2)
        #pragma map(src, matrix)
        vec4 mainPixel(ivec2 p) {
            vec3 at = matrix * vec3(vec2(p) + 0.5, 1);
            return src(ivec2(floor(at.xy / at.z)) + offset);
        })");
    return source.apply(filter, {{"matrix", matrix}, {"offset", offset}});
}

// The numbers are short, so floats hold the positions exactly.
TEST_P(Maps, ReadsFollowTheMapUnderAnyTiling) {
    const Bitmap source = Bitmap::noise({61, 47}, data32f);
    const Picture values = reference::decode(source);
    std::mt19937 random(8);
    const auto odd_eighths = [&] { return static_cast<double>(random() % 24) / 4 - 2.875; };
    for (int round = 0; round < 12; ++round) {
        const std::vector<double> m{
            odd_eighths(), odd_eighths(), 0, odd_eighths(), odd_eighths(), 0, 20.03125, 9.03125, 1};
        const Picture expected(source.size(), [&](int x, int y) {
            const auto place = [&](int row) {
                return static_cast<int>(
                    std::floor(m[row] * (x + 0.5) + m[3 + row] * (y + 0.5) + m[6 + row]));
            };
            return values.at(place(0) + 2, place(1) - 2);
        });
        const Image image = mapped(source.image(), m, {2, -2});
        EXPECT_TRUE(matches(render(image, data32f, {.max_tile_edge = 5 + 5 * round}), expected))
            << round;
    }
}

TEST_P(Maps, AReadBeyondTheReachDoesNotDependOnTheTiling) {
    const Bitmap source = Bitmap::noise({61, 47}, data32f);
    const Image image = mapped(source.image(), {0.7, 0.3, 0, -0.3, 0.7, 0, 9, -4, 1}, {-30, 11});
    EXPECT_TRUE(same_bytes(render(image, data32f, {.max_tile_edge = 7}), render(image, data32f)));
}

TEST_P(Maps, OneImageCanBeReadThroughTwoMapsInAPass) {
    const Bitmap source = Bitmap::noise({61, 47}, data32f);
    const Filter add = Filter::from_source("vec4 mainColor(vec4 a, vec4 b) { return a + b; }");
    const Image turned = mapped(source.image(), {-1, 0, 0, 0, -1, 0, 61, 47, 1});
    const Picture values = reference::decode(source);
    const Picture expected = values.combine(
        Picture(source.size(), [&](int x, int y) { return values.at(60 - x, 46 - y); }),
        std::plus());
    EXPECT_TRUE(
        matches(render(source.image().apply(add, {{"b", turned}}), data32f, {.max_tile_edge = 9}),
                expected));
    EXPECT_EQ(report().passes, 1);
}

// The stream spans several of the bands in which its rows are held.
TEST_P(Maps, AStreamIsReadOnceWhereverTheMapLooks) {
    const Bitmap source = Bitmap::noise({512, 600}, data32f);
    std::int64_t rows = 0;
    const Image stream =
        Image::from_callback(512, 600, data32f, [&](const Region& region, const ImageView& view) {
            EXPECT_EQ(std::exchange(rows, rows + region.height), region.y);
            std::memcpy(view.data, &source.bytes()[source.offset(0, static_cast<int>(region.y), 0)],
                        view.strides.row * view.height);
        });
    for (const std::vector<double>& matrix :
         {std::vector{0.5, 0.1, 0.0, 0.1, -0.9, 0.0, 0.0, 550.0, 1.0},
          {0.5, 0.0, 0.0, 0.0, 0.25, 0.0, 0.0, 400.0, 1.0}}) {
        const Bitmap expected = render(mapped(source.image(), matrix), data32f);
        for (const std::uint64_t memory_limit : {0, 2 << 20}) {
            rows = 0;
            const RenderOptions options{.max_tile_edge = 100, .memory_limit = memory_limit};
            EXPECT_TRUE(same_bytes(render(mapped(stream, matrix), data32f, options), expected));
            const bool spills = report().explanation.find("spilled") != std::string::npos;
            EXPECT_EQ(spills, memory_limit != 0 && matrix[4] < 0) << report().explanation;
        }
    }
}

}  // namespace
}  // namespace polyglaze::test
