// How a filter declares its inputs, its result and its parameters.

#include <algorithm>
#include <numeric>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

constexpr Size usual_size{45, 31};

class Pragmas : public DeviceTest {
protected:
    void expect_whole_and_tiled(const Image& image, const PixelFormat& format,
                                const Picture& expected) {
        EXPECT_TRUE(matches(render(image, format), expected));
        EXPECT_TRUE(matches(render(image, format, {.max_tile_edge = 11}), expected)) << "tiled";
    }
};
POLYGLAZE_DEVICE_SUITE(Pragmas);

using Parameters = DeviceTest;
POLYGLAZE_DEVICE_SUITE(Parameters);

/// The largest value of each channel in a square around each pixel.
Picture dilate(const Picture& source, int radius) {
    return Picture(source.size(), [&](int x, int y) {
        Color most = source.at(x, y);
        for (int dy = -radius; dy <= radius; ++dy) {
            for (int dx = -radius; dx <= radius; ++dx) {
                for (int channel = 0; channel < 4; ++channel) {
                    most[channel] = std::max(most[channel], source.at(x + dx, y + dy)[channel]);
                }
            }
        }
        return most;
    });
}

TEST_P(Pragmas, ReadsAreClampedToTheReachAndTheEdge) {
    const Filter shift = Filter::from_source(R"(
        #define TALL (wide + 2.0)
        #pragma input(src, wide, TALL)
        uniform float wide = 2.25;
        uniform ivec2 offset;
        // A far read that does not depend on the pixels would be refused.
        vec4 mainPixel(ivec2 p) { return src(src(p).r < 2.0 ? p + offset : p); })");
    const Bitmap source = Bitmap::noise(usual_size, data32f);
    const Picture values = reference::decode(source);
    for (const int dx : {-2'000'000'000, -4, 0, 3, 100}) {
        for (const int dy : {-6, 1, 2'000'000'000}) {
            SCOPED_TRACE(testing::Message() << "offset " << dx << ", " << dy);
            const Picture expected(usual_size, [&](int x, int y) {
                return values.at(x + std::clamp(dx, -3, 3), y + std::clamp(dy, -5, 5));
            });
            const Image shifted = source.image().apply(shift, {{"offset", {1.0 * dx, 1.0 * dy}}});
            expect_whole_and_tiled(shifted, data32f, expected);
        }
    }
}

// The second stage must see the first one's edge pixel, not the first one evaluated outside.
TEST_P(Pragmas, PositionsAreThoseOfTheWholeImageAndStagesHaveEdges) {
    const Filter filter = Filter::from_source(R"(
        #pragma stage(positions)
        #pragma input(src, 0)
        vec4 mainPixel(ivec2 p) { return vec4(p, src_size); }
        #pragma stage(shifted)
        #pragma input(positions, 2)
        vec4 mainPixel(ivec2 p) { return positions(p + ivec2(2, -2)); })");
    const Bitmap source(usual_size, data32f);
    const Picture expected(usual_size, [](int x, int y) {
        return Color{std::min(x + 2.0, usual_size.width - 1.0), std::max(y - 2.0, 0.0),
                     usual_size.width, usual_size.height};
    });
    expect_whole_and_tiled(source.image().apply(filter), data32f, expected);
}

TEST_P(Pragmas, InputWithoutAReachIsReadAnywhereAndSizeIsRounded) {
    const Filter transpose = Filter::from_source(R"(
        #pragma input(src)
        #pragma size(src_size.y * scale, src_size.x * scale)
        uniform float scale = 1.0;
        vec4 mainPixel(ivec2 p) { return src(src_size - 1 - p.yx); })");
    const Bitmap source = Bitmap::noise(usual_size, data32f);
    const Picture values = reference::decode(source);
    for (const auto& [scale, size] : {std::pair{1.0, Size{31, 45}}, std::pair{1.35, Size{42, 61}},
                                      std::pair{0.14, Size{4, 6}}}) {
        const Picture expected(size, [&](int x, int y) { return values.at(44 - y, 30 - x); });
        expect_whole_and_tiled(source.image().apply(transpose, {{"scale", scale}}), data32f,
                               expected);
    }
}

TEST_P(Pragmas, SpaceEncodedShowsSrgbValues) {
    const Filter invert = Filter::from_source(R"(
        #pragma space(encoded)
        vec4 mainColor(vec4 c) { return vec4(1.0 - c.rgb, c.a); })");
    const Bitmap source = Bitmap::noise(usual_size, rgba32f);
    const Picture expected = reference::decode(source).map_rgb([](double value) {
        return reference::srgb_to_linear(1 - reference::linear_to_srgb(value));
    });
    EXPECT_TRUE(matches(render(source.image().apply(invert), rgba8), expected));
}

TEST_P(Pragmas, AlphaPremultipliedShowsColorTimesAlpha) {
    const Filter over = Filter::from_source(R"(
        #pragma alpha(premultiplied)
        vec4 mainColor(vec4 c) { return c + (1.0 - c.a) * vec4(0.25, 0.25, 0.25, 0.5); })");
    const Bitmap source = Bitmap::noise(usual_size, rgba8);
    const Picture expected = reference::decode(source).map([](Color c) {
        const double alpha = c[3] + (1 - c[3]) * 0.5;
        const auto straight = [&](double v) { return (v * c[3] + (1 - c[3]) * 0.25) / alpha; };
        return Color{straight(c[0]), straight(c[1]), straight(c[2]), alpha};
    });
    EXPECT_TRUE(matches(render(source.image().apply(over), rgba8), expected));
}

TEST_P(Pragmas, DataShowsStoredValuesAndAddsWidensTheFormat) {
    const Filter tint = Filter::from_source(R"(
        #pragma data(mask)
        #pragma adds(color)
        #pragma adds(alpha)
        vec4 mainColor(vec4 c, vec4 mask) { return vec4(c.r, 0.5 * c.g, mask.b, mask.r); })");
    const Bitmap source = Bitmap::noise(usual_size, grey8);
    const Bitmap mask = Bitmap::noise(usual_size, grey8, 2);
    const Image tinted = source.image().apply(tint, {{"mask", mask.image()}});
    EXPECT_EQ(tinted.format().channels, 4);

    const Picture grey = reference::decode(source);
    const Picture expected(usual_size, [&](int x, int y) {
        return Color{grey.at(x, y)[0], grey.at(x, y)[0] / 2, mask.get(x, y, 0), mask.get(x, y, 0)};
    });
    EXPECT_TRUE(matches(render(tinted, rgba8), expected));
}

TEST_P(Pragmas, AlphaPremultipliedKeepsAnOpaqueInputOpaque) {
    const Filter fade = Filter::from_source(R"(
        #pragma alpha(premultiplied)
        vec4 mainColor(vec4 c) { return 0.5 * c; })");
    const Bitmap source = Bitmap::noise(usual_size, rgb8);
    const Image faded = source.image().apply(fade);
    EXPECT_EQ(faded.format().channels, 3);
    EXPECT_TRUE(matches(render(faded, rgba8), reference::exposure(reference::decode(source), -1)));
}

TEST_P(Pragmas, AStageIsSkippedUnlessItsConditionHolds) {
    const Filter filter = Filter::from_source(R"(
        uniform float stops;
        #pragma stage(brighter)
        #pragma when(stops > 0.0)
        vec4 mainColor(vec4 src) { return vec4(src.rgb * exp2(stops), src.a); }
    )");
    const Bitmap source = Bitmap::noise(usual_size, rgba8);
    EXPECT_TRUE(same_bytes(render(source.image().apply(filter, {{"stops", -1}}), rgba8), source));
    expect_whole_and_tiled(source.image().apply(filter, {{"stops", 1}}), rgba8,
                           reference::exposure(reference::decode(source), 1));
}

TEST_P(Pragmas, StagesShareUniformsAndFunctions) {
    const Filter halo = Filter::from_source(R"(
        #pragma range(radius, 0, 100)
        uniform int radius = 1;
        vec4 brighter(vec4 a, vec4 b) { return max(a, b); }

        #pragma stage(across)
        #pragma input(src, radius, 0)
        vec4 mainPixel(ivec2 p) {
            vec4 most = src(p);
            for (int i = -radius; i <= radius; ++i) most = brighter(most, src(p + ivec2(i, 0)));
            return most;
        }

        #pragma stage(down)
        #pragma input(across, 0, radius)
        vec4 mainPixel(ivec2 p) {
            vec4 most = across(p);
            for (int i = -radius; i <= radius; ++i) most = brighter(most, across(p + ivec2(0, i)));
            return most;
        }

        #pragma stage(difference)
        vec4 mainColor(vec4 down, vec4 src) { return down - src; })");
    EXPECT_EQ(halo.inputs(), std::vector<std::string>{"src"});
    const Bitmap source = Bitmap::noise(usual_size, data32f);
    const Picture values = reference::decode(source);
    for (const int radius : {0, 3}) {
        expect_whole_and_tiled(source.image().apply(halo, {{"radius", radius}}), data32f,
                               dilate(values, radius).combine(values, std::minus<>()));
    }
}

TEST_P(Pragmas, UsePrefersTheFiltersThatASourceIsGiven) {
    const Bitmap source = Bitmap::noise({9, 7}, rgba8);
    const auto user_of = [](const Filter& used) {
        return Filter::from_source("#pragma use(result = invert(src))", "user", {{"invert", used}});
    };
    Filter user =
        user_of(Filter::from_source("vec4 mainColor(vec4 c) { return c * vec2(0.5, 1).xxxy; }"));
    const Filter remade = Filter::from_source(user.source(), user.name(), user.used());
    const auto nest_too_deep = [&] {
        for (int depth = 1; depth <= 16; ++depth) {
            user = user_of(user);
        }
    };

    EXPECT_TRUE(matches(render(source.image().apply(remade), rgba8),
                        reference::exposure(reference::decode(source), -1)));
    EXPECT_TRUE(raises(nest_too_deep, {ErrorCode::limit_exceeded}, {"16 deep"}));
}

TEST_P(Pragmas, UsePassesExpressionsArraysAndImagesAndPrefersASibling) {
    const ScratchFolder folder;
    folder.write("exposure.glsl", R"(
        uniform float weights[2];
        vec4 mainColor(vec4 a, vec4 b) { return weights[0] * a + weights[1] * b; })");
    const Filter glow = Filter::from_file(folder.write("glow.glsl", R"(
        uniform float spread = 4.0;
        uniform float shares[2] = float[](0.25, 0.5);
        #pragma use(soft = blur(src, sigma = 2.0 * spread))
        #pragma use(sum = exposure(src, b = soft, weights = shares))
    )"));
    const Bitmap source = Bitmap::noise(usual_size, rgba8);
    const Picture linear = reference::decode(source);
    const Picture expected = linear.combine(reference::blur(linear, 1.5),
                                            [](double a, double b) { return 0.25 * a + 0.5 * b; });
    expect_whole_and_tiled(source.image().apply(glow, {{"spread", 0.75}}), rgba8, expected);
}

/// Shows its parameters, four numbers to a pixel.
Filter parameter_display() {
    return Filter::from_source(R"(
        #pragma input(src, 0)
        uniform bool flag = true;
        uniform int count = -3;
        uniform uint bits = 4000000001u;
        uniform float unset;
        uniform vec3 tint = vec3(1, 0.5, 0.25);
        uniform bvec2 flags = bvec2(false, true);
        uniform mat2x3 frame = mat2x3(1, 2, 3, 4, 5, 6);
        uniform ivec2 points[2] = ivec2[](ivec2(7, 8), ivec2(9, 10));
        uniform mat2 turns[2] = mat2[](mat2(1), mat2(1, 2, 3, 4));
        vec4 mainPixel(ivec2 p) {
            switch (p.x) {
                case 0: return vec4(flag, count % 1000, int(bits) % 1000, unset);
                case 1: return vec4(tint, 0);
                case 2: return vec4(flags, points[int(flag)]);
                case 3: return vec4(frame[0], frame[1].y);
            }
            return vec4(turns[p.x - 4]);
        })");
}

Picture row_of(const std::vector<Color>& colors) {
    return Picture({static_cast<int>(colors.size()), 1}, [&](int x, int) { return colors[x]; });
}

TEST_P(Parameters, OfEveryKindHaveDefaults) {
    const Picture expected = row_of({{1, -3, -295, 0},
                                     {1, 0.5, 0.25, 0},
                                     {0, 1, 9, 10},
                                     {1, 2, 3, 5},
                                     {1, 0, 0, 1},
                                     {1, 2, 3, 4}});
    const Bitmap source(expected.size(), data32f);
    EXPECT_TRUE(matches(render(source.image().apply(parameter_display()), data32f), expected));
}

TEST_P(Parameters, OfEveryKindTakeArguments) {
    const std::vector<Argument> arguments{
        {"flag", false},
        {"count", -2'147'483'647},
        {"bits", 4'294'967'295U},
        {"unset", 0.125},
        {"tint", {2, 3, 4}},
        {"flags", {1, 0}},
        {"points", {-1, -2, 0, 0}},
        {"frame", {6, 5, 4, 3, 2, 1}},
        {"turns", {1, 2, 3, 4, 5, 6, 7, 8}},
    };
    const Picture expected = row_of({{0, -647, -1, 0.125},
                                     {2, 3, 4, 0},
                                     {1, 0, -1, -2},
                                     {6, 5, 4, 2},
                                     {1, 2, 3, 4},
                                     {5, 6, 7, 8}});
    const Bitmap source(expected.size(), data32f);
    const Image shown = source.image().apply(parameter_display(), arguments);
    EXPECT_TRUE(matches(render(shown, data32f), expected));
}

// 80,000 bytes: more than a kernel's arguments or a GPU's constant memory hold.
TEST_P(Parameters, MayBeLargeArrays) {
    const Filter look_up = Filter::from_source(R"(
        #pragma input(src, 0)
        uniform vec4 table[5000];
        vec4 mainPixel(ivec2 p) { return table[p.y * src_size.x + p.x]; })");
    std::vector<double> table(20'000);
    std::iota(table.begin(), table.end(), 0);
    const Bitmap source({100, 50}, data32f);
    const Bitmap result = render(source.image().apply(look_up, {{"table", table}}), data32f);
    for (int i = 0; i < 20'000; ++i) {
        ASSERT_EQ(result.get(i / 4 % 100, i / 400, i % 4), i);
    }
}

TEST(Reflection, DescribesAFilter) {
    const Filter filter = Filter::from_source(R"(// Tints through a mask.
        #pragma range(amount, -1, 2)
        uniform float amount = 0.5;  // How much.
        // Where.
        uniform ivec2 corners[2];
        vec4 mainColor(vec4 photo, vec4 mask) { return photo + mask * amount; })",
                                              "tint");
    EXPECT_EQ(filter.name(), "tint");
    EXPECT_EQ(filter.description(), "Tints through a mask.");
    EXPECT_EQ(filter.inputs(), (std::vector<std::string>{"photo", "mask"}));
    ASSERT_EQ(filter.parameters().size(), 2U);

    const Parameter& amount = filter.parameters()[0];
    EXPECT_EQ(amount.name, "amount");
    EXPECT_EQ(amount.description, "How much.");
    EXPECT_EQ(amount.defaults, std::vector{0.5});
    EXPECT_EQ(amount.minimum, -1);
    EXPECT_EQ(amount.maximum, 2);

    const Parameter& corners = filter.parameters()[1];
    EXPECT_EQ(corners.description, "Where.");
    EXPECT_EQ(corners.type, "ivec2[2]");
    EXPECT_EQ(corners.number_type, NumberType::integer);
    EXPECT_EQ(corners.defaults, std::vector<double>(4, 0));
}

}  // namespace
}  // namespace polyglaze::test
