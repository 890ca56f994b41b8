// Reads beyond an input's reach: those that are refused, and those that `check_reach` finds.

#include <fmt/format.h>

#include <cstring>
#include <tuple>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

/// A filter whose pragmas start on line 1.
Filter filter_of(std::string_view declarations, std::string_view body) {
    return Filter::from_source(
        fmt::format("{}\nvec4 mainPixel(ivec2 p) {{ {} }}", declarations, body), "mine");
}

constexpr std::string_view reach_of_one = "#pragma input(src, 1)";

testing::AssertionResult is_refused(const std::function<void()>& action, const std::string& text) {
    return raises(action, {ErrorCode::invalid_filter}, {text});
}

TEST(FarReads, AConstantOffsetIsRefusedOnLoading) {
    EXPECT_TRUE(is_refused(
        [] { filter_of(reach_of_one, "return src(p + ivec2(5, 0));"); },
        "mine:1: the filter reads 'src' at the offset (5, 0), beyond its reach of (1, 1)"));
    EXPECT_TRUE(is_refused(
        [] {
            filter_of("#pragma stage(last)\n#pragma input(src, 3)\n#pragma input(mask, 2, 0)",
                      "return src(p + 3) + mask(p - ivec2(0, 1));");
        },
        "mine:3: the stage 'last' reads 'mask' at the offset (0, -1), beyond its reach of (2, 0)"));
}

TEST(FarReads, AreFollowedThroughLoopsFunctionsArraysAndMaps) {
    const std::vector<std::array<std::string, 3>> cases{
        {"", "vec4 s = vec4(0); for (int i = -1; i <= 2; ++i) s += src(p + i); return s / 4.0;",
         "(2, 2)"},
        {"vec4 tap(ivec2 at, int by) { return src(at - ivec2(by, 0)); }",
         "return max(tap(p, 1), tap(p, 3));", "(-3, 0)"},
        {"const int steps[3] = int[](0, 1, 4);",
         "vec4 v[3]; for (int i = 0; i < 3; ++i) v[i] = src(p + ivec2(0, steps[i])); return v[2];",
         "(0, 4)"},
        {"", "float k = 1.0; if (src(p).a < 0.5) k = 2.0; return src(p + 2) + k;", "(2, 2)"},
        {"",
         "vec4 s = vec4(0); for (int i = 0; i < 3; ++i) { s += src(p + i); if (s.a < 0.0) "
         "continue; } return s;",
         "(2, 2)"},
        {"", "return pgz_sample(src, p, vec2(1.5, 0));", "(2, 0)"},
        {"#pragma map(src, mat3x2(1, 0, 0, 1, 10, 0))", "return src(p);",
         "(-10, 0) from where the map leads"},
        {"#pragma map(src, 2)", "return src(2 * p + ivec2(9, 1));", "(8, 0) from where"}};
    for (const auto& one : cases) {
        EXPECT_TRUE(
            is_refused([&] { filter_of(fmt::format("{}\n{}", reach_of_one, one[0]), one[1]); },
                       "'src' at the offset " + one[2]))
            << one[1];
    }
}

TEST(FarReads, WhatDependsOnParametersOrSizesIsRefusedOnApplying) {
    const Bitmap source = Bitmap::noise({20, 10}, data32f);
    const Filter wide =
        filter_of("#pragma input(src, r)\nuniform int r = 3;", "return src(p + 3);");
    EXPECT_NO_THROW(std::ignore = source.image().apply(wide));
    EXPECT_TRUE(is_refused(
        [&] {
            return source.image().apply(wide, {{"r", 2}});
        },
        "'src' at the offset (3, 3), beyond its reach of (2, 2)"));

    const Filter mirror = filter_of(reach_of_one, "return src(ivec2(src_size.x - 1 - p.x, p.y));");
    EXPECT_TRUE(is_refused([&] { return source.image().apply(mirror); },
                           "for the pixel (0, 0), the filter reads 'src' at the offset (19, 0)"));
    const Bitmap narrow = Bitmap::noise({2, 10}, data32f);
    EXPECT_NO_THROW(std::ignore = narrow.image().apply(mirror));
}

TEST(FarReads, ThoseThatMayNotHappenOrCountAreNotRefused) {
    const Bitmap source = Bitmap::noise({20, 10}, data32f);
    const std::string declarations = fmt::format("{}\nuniform int r = 1;", reach_of_one);
    for (const char* body :
         {"return r > 1 ? src(p + 5) : src(p);",
          "if (src(p).a <= 1.0) return src(p); return src(p + 5);",
          "return mix(src(p), src(p + 5), bvec4(src(p).a > 1.0));",
          "return src(p) + float(src(p).a > 1.0) * src(p + 5);",
          "vec4 unused = src(p + 5); return src(p);",
          "vec4 s = vec4(0); for (int i = -4; i <= 4; ++i) { if (abs(i) > r) continue; "
          "s += src(p + i); } return s;",
          "vec4 s = vec4(0); for (int i = -4; i <= 4; ++i) s += float(abs(i) <= r) * src(p + i); "
          "return s;",
          "vec4 s = vec4(0); for (int i = 0; i < 9; ++i) { s += src(p + i); "
          "if (s.a >= 0.0) break; } return s;",
          "return src(p + ivec2(src(p).xy));",
          "return p.y == src_size.y - 1 ? src(p + ivec2(0, 5)) : src(p);",
          "return pgz_sample(src, p, vec2(1));"}) {
        EXPECT_NO_THROW(std::ignore = source.image().apply(filter_of(declarations, body))) << body;
    }
}

class CheckedReach : public DeviceTest {
protected:
    CheckedReach() {
        for (int y = 0; y < source.size().height; ++y) {
            for (int x = 0; x < source.size().width; ++x) {
                move(x, y, 1, -1);
            }
        }
    }

    void move(int x, int y, int dx, int dy) {
        source.set(x, y, 0, dx);
        source.set(x, y, 1, dy);
    }

    void check(const Image& image, std::int64_t tile = 0) {
        render(image, data32f, {.max_tile_edge = tile, .check_reach = true});
    }

    Bitmap source = Bitmap::noise({21, 13}, data32f);
    Filter follow = filter_of("#pragma stage(moved)\n#pragma input(src, 2, 1)",
                              "return src(p + ivec2(src(p).xy));");
};
POLYGLAZE_DEVICE_SUITE(CheckedReach);

TEST_P(CheckedReach, TheFirstFarReadIsTheSameForEveryTiling) {
    move(20, 0, 9, -9);  // The edge decides what these get.
    move(2, 1, -7, 0);
    move(17, 3, -3, 1);
    move(19, 3, 0, 4);
    move(1, 4, 5, 5);
    const Image image = source.image().apply(follow).apply(follow);
    for (const int tile : {0, 5}) {
        EXPECT_TRUE(
            is_refused([&] { check(image, tile); },
                       "mine:2: for the pixel (17, 3), the stage 'moved' reads 'src' at the "
                       "offset (-3, 1), beyond its reach of (2, 1)"));
    }
}

TEST_P(CheckedReach, OnlyThePixelsThatAreNeededCount) {
    move(17, 9, -3, 1);
    const Image image = source.image().apply(follow);
    EXPECT_TRUE(is_refused([&] { check(image); }, "(17, 9)"));
    EXPECT_NO_THROW(check(image.apply("crop", {{"width", 17}, {"height", 13}})));
}

TEST_P(CheckedReach, AMappedReadIsMeasuredFromTheMap) {
    const Filter half = filter_of("#pragma input(src, 1)\n#pragma map(src, 2)\n#pragma size(10, 6)",
                                  "return src(2 * p + 1) + pgz_sample(src, 2 * p + 1, vec2(p == "
                                  "ivec2(3, 2) ? 2.5 : 2.0, 0));");
    EXPECT_TRUE(is_refused([&] { check(source.image().apply(half)); },
                           "pixel (3, 2), the filter reads 'src' at the offset (3, 0) from where"));
}

TEST_P(CheckedReach, ACallbackIsStillAskedForEachRowOnce) {
    std::int64_t rows = 0;
    const Image streamed =
        Image::from_callback(21, 13, data32f, [&](const Region& region, const ImageView& view) {
            EXPECT_EQ(region.y, std::exchange(rows, rows + region.height));
            std::memcpy(view.data, &source.bytes()[source.offset(0, static_cast<int>(region.y), 0)],
                        view.strides.row * view.height);
        });
    EXPECT_TRUE(same_bytes(render(streamed.apply(follow), data32f, {.check_reach = true}),
                           render(source.image().apply(follow), data32f)));
    EXPECT_EQ(rows, 13);
}

TEST_P(CheckedReach, APipelineChecksEveryRun) {
    Pipeline pipeline(source.image().apply(follow), on_device({.check_reach = true}));
    Bitmap result(source.size(), data32f);
    pipeline.run(result.view());
    move(4, 5, 0, 2);
    EXPECT_TRUE(is_refused([&] { pipeline.run(result.view()); }, "(4, 5)"));
}

}  // namespace
}  // namespace polyglaze::test
