// Cutting a render into tiles: the bytes never change, and limits and progress are honored.

#include <algorithm>
#include <random>
#include <thread>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using Tiling = DeviceTest;
POLYGLAZE_DEVICE_SUITE(Tiling);

int between(std::mt19937& random, int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
}

/// A few random steps, some of which join an earlier branch.
Image random_graph(const Image& source, std::mt19937& random) {
    static const Filter shifted_mean = Filter::from_source(R"(
        #pragma input(src, abs(shift.x), abs(shift.y))
        #pragma input(other, 1)
        uniform ivec2 shift;
        vec4 mainPixel(ivec2 p) { return 0.3 * src(p + shift) + 0.7 * other(p - 1); })");
    std::vector<Image> steps{source};
    for (int step = 0; step < 4; ++step) {
        const Image last = steps.back();
        const Image earlier = steps[between(random, 0, step)];
        const double strength = between(random, 1, 20) / 10.0;
        const std::vector<double> shift{1.0 * between(random, -4, 4), 1.0 * between(random, -4, 4)};
        const std::array choices{
            last.apply("blur", {{"sigma", strength}}),
            last.apply("unsharp", {{"sigma", strength}}),
            last.apply("saturation", {{"amount", strength}}),
            last.apply(shifted_mean, {{"other", earlier}, {"shift", shift}}),
        };
        steps.push_back(choices.at(random() % choices.size()));
    }
    return steps.back();
}

// A sweep skips the weighting by alpha for as long as it meets only opaque pixels, so which code
// computes a pixel depends on the tiles. Floats would show any difference between the two.
TEST_P(Tiling, OpaqueAreasGetTheSameBytesBesideTransparentOnes) {
    const Size size{150, 90};
    Bitmap source = Bitmap::noise(size, rgba8);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            if (x < 100 || y < 30 || y > 36) {
                source.set(x, y, 3, 1);
            }
        }
    }
    const Filter fading = Filter::from_source(R"(
        #pragma alpha(premultiplied)
        #pragma input(src, 1)
        vec4 mainPixel(ivec2 p) {
            vec4 sum = src(p - 1) + src(p + 1) + src(p + ivec2(1, -1)) + src(p + ivec2(-1, 1));
            return sum * (p.y > 70 ? 0.2 : 0.25);
        })");
    const Image image = source.image();
    for (const Image& result : {image.apply("unsharp", {{"sigma", 1.7}}), image.apply(fading),
                                image.apply("resize", {{"scale", 0.7}})}) {
        EXPECT_TRUE(
            same_bytes(render(result, rgba32f, {.max_tile_edge = 23}), render(result, rgba32f)));
    }
    EXPECT_NEAR(render(image.apply(fading), rgba32f).get(10, 80, 3), 0.8, 1e-3);
}

// An invocation computes several neighboring pixels at once, and here their control flow diverges
// in every way.
TEST_P(Tiling, NeighboringPixelsMayDiverge) {
    const Filter filter = Filter::from_source(R"(
        #pragma input(src, 4, 0)
        vec4 mainPixel(ivec2 p) {
            float sorted[5];
            for (int i = 0; i < 5; ++i) {
                float value = src(p + ivec2(i, 0)).r;
                int place = i;
                for (; place > 0 && sorted[place - 1] > value; --place) sorted[place] = sorted[place - 1];
                sorted[place] = value;
            }
            int dark = 0;
            while (dark < 5 && src(p + ivec2(dark, 0)).r < 0.7) ++dark;
            float bright = 0.0;
            for (int i = 0; i < 5; ++i) {
                if (src(p + ivec2(i, 0)).r < 0.7) continue;
                bright += 1.0;
            }
            return vec4(sorted[2], dark, bright, 1);
        })");
    const Bitmap source = Bitmap::noise({301, 9}, data32f);
    Bitmap expected(source.size(), data32f);
    const auto is_bright = [](double value) { return value >= 0.7F; };
    for (int pixel = 0; pixel < 301 * 9; ++pixel) {
        const int x = pixel % 301;
        const int y = pixel / 301;
        std::array<double, 5> row{};
        for (int i = 0; i < 5; ++i) {
            row.at(i) = source.get(std::min(x + i, 300), y, 0);
        }
        expected.set(x, y, 1,
                     static_cast<double>(std::ranges::find_if(row, is_bright) - row.begin()));
        expected.set(x, y, 2, static_cast<double>(std::ranges::count_if(row, is_bright)));
        expected.set(x, y, 3, 1);
        std::ranges::sort(row);
        expected.set(x, y, 0, row[2]);
    }
    for (const std::int64_t edge : {0, 7}) {
        EXPECT_TRUE(same_bytes(
            render(source.image().apply(filter), data32f, {.max_tile_edge = edge}), expected));
    }
}

TEST_P(Tiling, LeavesNoSeams) {
    // Software GL would take minutes over the larger one.
    const DeviceInfo& device = GetParam().info();
    const bool is_slow = device.kind == DeviceKind::cpu && device.api != "opencl";
    const Size size = is_slow ? Size{1031, 301} : Size{3001, 2003};
    const Bitmap source = Bitmap::noise(size, rgba8);
    for (const Image& image : {source.image().apply("blur", {{"sigma", 8}}),
                               source.image().apply("resize", {{"scale", 0.9}})}) {
        const Bitmap whole = render(image, rgba8, {.max_tile_edge = 3001});
        for (const std::int64_t edge : {64, 257, 1000}) {
            EXPECT_TRUE(same_bytes(render(image, rgba8, {.max_tile_edge = edge}), whole)) << edge;
            const auto tiles = (image.width() / edge + 1) * (image.height() / edge + 1);
            EXPECT_GE(report().tiles, static_cast<std::uint64_t>(tiles));
        }
    }
}

// The result is in floats, so that rounding to 8 bits cannot hide a difference.
TEST_P(Tiling, NeverChangesTheBytesOfARandomGraph) {
    for (const unsigned seed : {1U, 2U, 3U}) {
        std::mt19937 random(seed);
        const Size size{between(random, 30, 150), between(random, 30, 100)};
        const Bitmap source = Bitmap::noise(size, rgba8, seed);
        const Image graph = random_graph(source.image(), random);
        const Bitmap whole = render(graph, rgba32f);
        for (int trial = 0; trial < 5; ++trial) {
            const int edge = between(random, 5, 70);
            EXPECT_TRUE(same_bytes(render(graph, rgba32f, {.max_tile_edge = edge}), whole))
                << "seed " << seed << ", tiles of " << edge << "\n"
                << report().explanation;
        }
    }
}

TEST_P(Tiling, TakesImagesBeyondTheLargestTextureOrGrid) {
    for (const Size size : {Size{33'001, 2}, Size{2, 33'001}}) {
        const Bitmap source = Bitmap::noise(size, rgba8);
        EXPECT_TRUE(matches(render(source.image().apply("blur"), rgba8),
                            reference::blur(reference::decode(source), 2)));
    }
    const Bitmap column = Bitmap::noise({1, 300'000}, grey8);
    EXPECT_TRUE(same_bytes(render(column.image(), grey8), column));
}

TEST_P(Tiling, AnImageThatMustBeWholeIsDeclinedBeyondTheLargestTexture) {
    const Bitmap source = Bitmap::noise({70'001, 1}, rgba8);
    const auto keep = [&] {
        EXPECT_TRUE(
            same_bytes(render(source.image().render_to_device(rgba8, on_device()), rgba8), source));
    };
    if (GetParam().info().api == "gl-fragment") {
        const std::string limit = std::to_string(GetParam().info().limits.max_texture_edge);
        EXPECT_TRUE(raises(keep, {ErrorCode::limit_exceeded}, {"70001x1", limit}));
    } else {
        keep();
    }
}

TEST_P(Tiling, WorksWithTilesOfOnePixel) {
    const Bitmap source = Bitmap::noise({9, 7}, rgba8);
    const Image blurred = source.image().apply("blur");
    const Bitmap tiled = render(blurred, rgba8, {.max_tile_edge = 1});
    EXPECT_EQ(report().tiles, 63U);
    EXPECT_TRUE(same_bytes(tiled, render(blurred, rgba8)));
}

TEST_P(Tiling, MemoryLimitForcesTiles) {
    const Bitmap source = Bitmap::noise({701, 503}, rgba8);
    const Image blurred = source.image().apply("blur");
    const Bitmap limited = render(blurred, rgba8, {.memory_limit = 1 << 20});
    EXPECT_GT(report().tiles, 1U);
    EXPECT_TRUE(same_bytes(limited, render(blurred, rgba8)));
}

TEST_P(Tiling, MemoryLimitBelowOneTileIsAnError) {
    const Bitmap source = Bitmap::noise({100, 100}, rgba8);
    const Image blurred = source.image().apply("blur", {{"sigma", 8}});
    EXPECT_TRUE(raises([&] { render(blurred, rgba8, {.memory_limit = 1000}); },
                       {ErrorCode::limit_exceeded}, {"memory"}));
}

TEST_P(Tiling, ProgressRisesToOneOnTheRenderingThread) {
    const Bitmap source = Bitmap::noise({100, 100}, rgba8);
    std::vector<double> shares;
    const auto record = [&shares, caller = std::this_thread::get_id()](double share) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        shares.push_back(share);
    };
    render(source.image().apply("blur"), rgba8, {.max_tile_edge = 20, .progress = record});
    ASSERT_GT(shares.size(), 1U);
    EXPECT_TRUE(std::ranges::is_sorted(shares));
    EXPECT_GE(shares.front(), 0);
    EXPECT_EQ(shares.back(), 1);
}

TEST_P(Tiling, ExceptionFromProgressStopsOnlyThatRender) {
    struct Cancelled {};
    int cancellations = 0;
    const auto cancel = [&](double share) {
        if (share > 0) {
            ++cancellations;
            throw Cancelled{};
        }
    };
    const Bitmap source = Bitmap::noise({100, 100}, rgba8);
    const Image blurred = source.image().apply("blur");
    EXPECT_THROW(render(blurred, rgba8, {.max_tile_edge = 20, .progress = cancel}), Cancelled);
    EXPECT_EQ(cancellations, 1);
    EXPECT_TRUE(matches(render(blurred, rgba8), reference::blur(reference::decode(source), 2)));
}

}  // namespace
}  // namespace polyglaze::test
