// Fitting a render to its limits: repeated work and memory stay in proportion to the job.

#include "image/plan/tiling/fit_plan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "image/graph/apply/apply.hpp"
#include "image/plan/tiling/tile_areas.hpp"
#include "image/render/tile_queue.hpp"
#include "planning.hpp"
#include "polyglaze/error.hpp"

namespace polyglaze::image::test {
namespace {

FittedPlan fitted(const Planned& planned, const TileLimits& limits) {
    const auto plan_with = [&](const PlanStorage& storage) {
        const GraphShape shape = with_sliding_windows(planned.shape, planned.device);
        return std::make_shared<const Plan>(make_plan(shape, planned.plan.schedule, planned.device,
                                                      {planned.options.results, storage}));
    };
    return fit_plan({planned.graph, planned.device, limits, plan_with});
}

/// The pixels of all the tile buffers and results, counted tile by tile.
std::int64_t pixels_touched(const Planned& planned, const TileLimits& limits) {
    const auto [plan, storage, tilings] = fitted(planned, limits);
    std::int64_t pixels = 0;
    std::vector<Rect> areas;
    for (std::size_t index = 0; index < tilings.size(); ++index) {
        const Phase& phase = plan->phases[index];
        EXPECT_LE(tilings[index].bytes - tilings[index].row_bytes, limits.memory);
        for (TileQueue queue(Rect::of(tilings[index].size)); !queue.empty();) {
            const Rect tile = queue.take(tilings[index].tile);
            needed_areas(*plan, planned.graph, phase, tile, areas);
            pixels += plan->images[phase.outputs.front()].is_whole ? tile.size().pixels() : 0;
            for (const ImageId image : phase.tiled) {
                pixels += areas[image].size().pixels();
            }
        }
    }
    return pixels;
}

ImageValue turned(ImageValue image, int times) {
    for (int time = 0; time < times; ++time) {
        image = apply(*load_builtin_filter("rotate"), image,
                      {{"angle", std::vector{30.0}}, {"expand", std::vector{0.0}}});
    }
    return image;
}

ImageValue stream(std::int64_t width, std::int64_t height) {
    return stream_value({width, height}, rgb8, [](const Region&, const ImageView&) {});
}

TEST(FitPlan, AChainOfWarpsCostsInProportionToItsLength) {
    for (const hal::Description& device : {cpu(), gpu()}) {
        for (const std::uint64_t memory : {4096 * mebibyte, 64 * mebibyte}) {
            for (const int times : {3, 12, 48}) {
                const Planned planned(turned(source(), times), device);
                EXPECT_LT(pixels_touched(planned, {.memory = memory}), times * 4LL * 6000 * 4000)
                    << times << " times in " << memory;
            }
        }
    }
}

TEST(FitPlan, AChainOfWarpsOnACardStillCopiesInManyTiles) {
    const Planned planned(turned(source(), 3));
    const auto [plan, storage, tilings] = fitted(planned, {.host_threads = 8});
    for (const Tiling& tiling : {tilings.front(), tilings.back()}) {
        EXPECT_LT(4 * tiling.tile.pixels(), tiling.size.pixels());
    }
}

TEST(FitPlan, ImagesGoToTheDiskOnlyIfTheyDoNotFit) {
    const Planned planned(turned(source(), 12), gpu(48 << 10, 4096 * mebibyte));
    EXPECT_FALSE(fitted(planned, {.memory = 2048 * mebibyte}).storage.spills);
    EXPECT_TRUE(fitted(planned, {.memory = 256 * mebibyte}).storage.spills);
}

TEST(FitPlan, AChainOfStencilsCostsInProportionToItsLength) {
    const auto pixels_for = [](int times) {
        ImageValue image = source();
        for (int time = 0; time < times; ++time) {
            image = with(image, "unsharp", "sigma", 8);
        }
        return pixels_touched(Planned(image), {.memory = 32 * mebibyte});
    };
    EXPECT_LT(pixels_for(100), 20 * pixels_for(10));
}

TEST(FitPlan, HalfTheMemoryNeverTriplesTheWork) {
    for (const hal::Description& device : {cpu(), gpu()}) {
        for (const ImageValue& image : {source(800, 600), source()}) {
            const Planned planned(with(image, "blur", "sigma", 60), device);
            std::int64_t before = pixels_touched(planned, {.memory = 128 * mebibyte});
            for (std::uint64_t memory = 64 * mebibyte; memory >= 2 * mebibyte; memory /= 2) {
                const std::int64_t now = pixels_touched(planned, {.memory = memory});
                EXPECT_LT(now, 3 * before) << memory;
                before = now;
            }
        }
    }
}

TEST(FitPlan, AStrongReductionHoldsLittleOfItsStream) {
    for (const hal::Description& device : {cpu(), gpu()}) {
        for (const std::int64_t edge : {16'000, 24'000, 60'000}) {
            for (const int width : {8, 64, 256, 1000}) {
                const Planned planned(with(stream(edge, edge), "resize", "width", width), device);
                const auto [plan, storage, tilings] = fitted(planned, {.streams = true});
                EXPECT_FALSE(storage.spills || storage.spills_streams);
                for (const Tiling& tiling : tilings) {
                    EXPECT_LT(tiling.bytes,
                              std::max<std::uint64_t>(200 * mebibyte, edge * edge / 3))
                        << edge << " to " << width;
                }
            }
        }
    }
}

TEST(FitPlan, RowsThatTheHostCannotHoldGoToTheDisk) {
    const Planned planned(apply(*load_builtin_filter("resize"), stream(16'000, 16'000),
                                {{"width", std::vector{16'000.0}}, {"height", std::vector{16.0}}}));
    const auto [plan, storage, tilings] =
        fitted(planned, {.host_memory = 64 * mebibyte, .streams = true});
    EXPECT_TRUE(storage.spills || storage.spills_streams);
    for (const Tiling& tiling : tilings) {
        EXPECT_LE(tiling.host_bytes, 64 * mebibyte);
    }
}

// Such a device has each page cache and each transferred tile twice in the host's memory.
TEST(FitPlan, ADeviceThatSharesTheHostsMemoryCountsItsCopiesToo) {
    const char* anywhere = "#pragma input(src)\nvec4 mainPixel(ivec2 p) { return src(p); }";
    const Planned planned(with_source(source(6000, 4000, rgba32f), anywhere), cpu());
    constexpr std::uint64_t memory = 128 * mebibyte;
    const Tiling tiling = fitted(planned, {.memory = memory, .host_memory = memory}).tilings.back();
    ASSERT_GT(tiling.page_memory, 0);
    const std::uint64_t tiles = tiling.tiles_in_flight * tiling.tile.pixels() * 4;
    EXPECT_LE(2 * (tiling.page_memory + tiles), memory);
}

TEST(FitPlan, ARefusalTellsTheMemoryThatWouldDo) {
    const Planned planned(with(source(), "box", "radius", 1000), cpu());
    for (const std::uint64_t memory : {mebibyte, 20 * mebibyte}) {
        EXPECT_THAT([&] { fitted(planned, {.memory = memory}); },
                    testing::ThrowsMessage<Error>(testing::HasSubstr("would fit in 32 MiB")));
    }
    EXPECT_NO_THROW(fitted(planned, {.memory = 32 * mebibyte}));
}

double operations_of(const std::string& loops, double count) {
    const std::string text =
        "uniform int count;\nvec4 mainColor(vec4 c) {\n" + loops + " c = sin(c);\nreturn c; }";
    const ImageValue image = apply(*load_filter_source(text, "test"), source(9, 9, rgba32f),
                                   {{"count", std::vector{count}}});
    const auto& call = std::get<StageCall>(image.node->operation);
    return call.stage->work.operations_with(call.uniforms);
}

TEST(StageWork, FollowsTheNumbersThatEndALoop) {
    const std::string linear = "for (int i = 0; i < count; ++i)";
    const double thousand = operations_of(linear, 1000);
    EXPECT_NEAR(operations_of(linear, 100'000) / thousand, 100, 1);
    EXPECT_NEAR(operations_of("for (int i = 0; i < 1000; ++i)", 1) / thousand, 1, 0.3);
    EXPECT_NEAR(operations_of("for (int i = count * count; i > 0; --i)", 100) / thousand, 10, 3);
    EXPECT_NEAR(operations_of("for (int y = 0; y < 50; ++y)" + linear, 1000) / thousand, 50, 15);
    EXPECT_NEAR(operations_of("for (int i = 0; i <= 50000; i += count)", 50) / thousand, 1, 0.3);
    EXPECT_NEAR(operations_of("for (float t = 0.0; t < 1.0; t += 0.001)", 1) / thousand, 1, 0.3);
    EXPECT_LT(operations_of("for (int i = 0; i < min(count, 10); ++i)", 1000), thousand / 50);
}

}  // namespace
}  // namespace polyglaze::image::test
