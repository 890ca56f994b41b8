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

/// Reads the source through a map, at an offset from the mapped position that may exceed the reach.
Image mapped(const Image& source, const std::vector<double>& matrix,
             const std::vector<double>& offset = {0, 0}) {
    static const Filter filter = Filter::from_source(R"(
        uniform mat3 matrix;
        uniform ivec2 offset;
        #pragma input(src, 2)
        #pragma map(src, matrix)
        vec4 mainPixel(ivec2 p) {
            vec3 at = matrix * vec3(vec2(p) + 0.5, 1);
            ivec2 anchor = ivec2(floor(at.xy / at.z));
            // A far read that does not depend on the pixels would be refused.
            return src(src(anchor).r < 2.0 ? anchor + offset : anchor);
        })");
    return source.apply(filter, {{"matrix", matrix}, {"offset", offset}});
}

// The numbers have few bits, so floats hold the positions exactly.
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

/// The bitmap's own pixels in a region.
ImageView part_of(Bitmap& bitmap, const Region& region) {
    ImageView view = bitmap.view();
    view.data =
        &bitmap.storage()[bitmap.offset(static_cast<int>(region.x), static_cast<int>(region.y), 0)];
    const std::int64_t first = bitmap.offset(0, 0, 0);
    view.strides = {bitmap.offset(0, 1, 0) - first, bitmap.offset(1, 0, 0) - first,
                    bitmap.offset(0, 0, 1) - first};
    view.width = region.width;
    view.height = region.height;
    return view;
}

TEST_P(Maps, PartsThatHaveOnlyTheRegionThatTheyNeedMakeUpTheWhole) {
    Bitmap source = Bitmap::noise({61, 47}, data32f);
    std::mt19937 random(9);
    const auto number = [&] { return static_cast<double>(random() % 1000) / 500 - 1; };
    for (int round = 0; round < 6; ++round) {
        const std::vector<double> turn{number(), number(), 0, number(), number(), 0, 30, 20, 1};
        const auto graph = [&](const Image& input) {
            return mapped(mapped(input, turn, {2, -2}), {1, 0, 0, 0, 1, 0, 3, 0, 1}, {-2, 2});
        };
        const Image whole = source.image();
        Bitmap result(source.size(), data32f);

        for (const Region part : {Region{0, 0, 7, 5}, {7, 0, 54, 5}, {0, 5, 61, 42}}) {
            const Region needed = graph(whole).region_needed(whole, part);
            const Image input =
                Image::from_part(61, 47, part_of(source, needed), needed.x, needed.y);
            graph(input).render_part(part_of(result, part), part.x, part.y,
                                     on_device({.max_tile_edge = std::int64_t{9} * round}));
        }

        EXPECT_TRUE(same_bytes(result, render(graph(whole), data32f))) << round;
        EXPECT_LE(graph(whole).region_needed(whole, {0, 0, 7, 5}).width, 28);
        EXPECT_EQ(whole.region_needed(graph(whole), {0, 0, 1, 1}), Region());
    }
}

TEST_P(Maps, AroundAPartIsZeroAndAPartMustLieInItsImage) {
    Bitmap source = Bitmap::noise({61, 47}, data32f, 1, planar(61, 47, SampleType::f32));
    const Picture values = reference::decode(source);
    const ImageView part = part_of(source, {20, 10, 5, 30});
    const Picture expected(source.size(), [&](int x, int y) {
        return x >= 20 && x < 25 && y >= 10 && y < 40 ? values.at(x, y) : Color{};
    });

    EXPECT_TRUE(matches(
        render(Image::from_part(61, 47, part, 20, 10), data32f, {.max_tile_edge = 16}), expected));
    EXPECT_TRUE(raises([&] { Image::from_part(61, 47, part, 57, 0); },
                       {ErrorCode::invalid_argument}, {"5x30 at (57, 0)", "61x47"}));
    EXPECT_TRUE(raises([&] { source.image().render_part(part, 0, -1); },
                       {ErrorCode::invalid_argument}, {"(0, -1)"}));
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

// The streamed image spans several of the strips in which its rows are held.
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
