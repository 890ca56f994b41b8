// The sizes of tiles, and the areas that they need.

#include <gtest/gtest.h>

#include "image/graph/apply/apply.hpp"
#include "image/plan/tiling/memory_budget.hpp"
#include "image/render/tile_queue.hpp"
#include "planning.hpp"
#include "polyglaze/error.hpp"

namespace polyglaze::image::test {
namespace {

TEST(Tiler, ACropNeedsOnlyItsOwnPixels) {
    const Planned planned(with(source(), "crop", "y", 3000));
    EXPECT_EQ(planned.areas_for({10, 20, 30, 40})[0], (Rect{10, 3020, 30, 3040}));
}

TEST(Tiler, MappedInputsFitTheMemoryAndAreSeldomReadTwice) {
    const ImageValue large = source(40'000, 30'000);
    for (const ImageValue& image :
         {with(large, "resize", "scale", 0.02), with(large, "resize", "scale", 0.9),
          with(large, "rotate", "angle", 90), with(large, "rotate", "angle", 30)}) {
        const Planned planned(image);
        const Tiling tiling = planned.tilings({.memory = 1024 * mebibyte}).at(0);
        std::int64_t pixels = 0;
        for (TileQueue queue(Rect::of(tiling.size)); !queue.empty();) {
            const Size needed = planned.areas_for(queue.take(tiling.tile))[0].size();
            ASSERT_LE(needed.pixels(), tiling.capacity_of(0).pixels());
            pixels += needed.pixels();
        }
        EXPECT_LT(pixels, 2 * large.node->size.pixels()) << planned.pass_names().back();
    }
}

TEST(Tiler, ReachesAddUpAlongAChain) {
    const Planned planned(with(with(source(), "blur", "sigma", 2), "blur", "sigma", 1));
    const std::vector<Tiling> tilings = planned.tilings({.max_edge = 100});
    ASSERT_EQ(tilings.size(), 1);
    EXPECT_EQ(planned.areas_for({100, 0, 200, 100})[0], (Rect{91, 0, 209, 109}));
}

TEST(Tiler, OnePassInPlaceGetsFewTallTilesOfEqualHeight) {
    hal::Description two_cores = cpu();
    two_cores.limits.compute_units = 2;
    const auto tile_of = [&](const ImageValue& image, bool allows_tall_tiles) {
        const Planned planned(with(image, "blur", "sigma", 2), two_cores);
        return planned.tilings({.allows_tall_tiles = allows_tall_tiles}).at(0).tile;
    };
    EXPECT_EQ(tile_of(source(1920, 1080), true), (Size{1920, 1080}));
    EXPECT_EQ(tile_of(source(6000, 4000), true), (Size{6000, 668}));
    EXPECT_LT(tile_of(source(6000, 4000), false).height, 200);
}

TEST(Tiler, TilesCoverTheImageOnce) {
    const Planned planned(source(1001, 333));
    const Tiling tiling = planned.tilings({.max_edge = 64}).at(0);
    std::int64_t pixels = 0;
    Rect covered;
    for (TileQueue queue(Rect::of(tiling.size)); !queue.empty();) {
        const Rect tile = queue.take(tiling.tile);
        EXPECT_TRUE((Size{64, 64}.contains(tile.size())));
        pixels += tile.size().pixels();
        covered = covered.joined(tile);
    }
    EXPECT_EQ(pixels, 1001 * 333);
    EXPECT_EQ(covered, Rect::of({1001, 333}));
}

TEST(Tiler, AWideBorderDoesNotLookBeyondAPerspectivesHorizon) {
    const ImageValue warped =
        apply(*load_builtin_filter("warp"), source(800, 600),
              {{"matrix", std::vector{1.0, 0.0, 0.0, 0.0, 1.0, -0.001, 0.0, 0.0, 1.0}}});
    const Planned planned(with(warped, "pad", "margin", 1000));
    EXPECT_GT(planned.tilings().at(0).tile.pixels(), 50'000);
}

TEST(Tiler, AThousandPhasesNeedTheMemoryOfOneAndLookOnlyAtTheirOwnImages) {
    ImageValue image = source(1000, 1000, rgba32f);
    for (int step = 0; step < 1000; ++step) {
        image =
            with_source(image, "#pragma input(src)\nvec4 mainPixel(ivec2 p) { return src(p.yx); }");
    }
    const Planned planned(image);
    EXPECT_TRUE(whole_images_fit(planned.plan, planned.graph, gpu(), 40 * mebibyte));
    const std::vector<Tiling> tilings = planned.tilings({.memory = 40 * mebibyte});
    ASSERT_EQ(tilings.size(), 1001);
    for (std::size_t index = 1; index < tilings.size(); ++index) {
        EXPECT_LE(tilings[index].capacities.size(), 1);
        EXPECT_EQ(planned.plan.phases[index].last_to_need, planned.plan.phases[index - 1].outputs);
    }
}

TEST(Tiler, TenTimesTheFiltersOrPixelsTakeTenTimesThePassesOrTiles) {
    const auto passes_for = [](int filters) {
        ImageValue image = source();
        for (int step = 0; step < filters; step += 2) {
            image = with(with(image, "blur", "sigma", 1), "exposure", "stops", 1);
        }
        return Planned(image).plan.passes.size();
    };
    EXPECT_LE(passes_for(1000), 10 * passes_for(100));

    const auto tile_for = [](std::int64_t width, std::int64_t height) {
        return Planned(with(source(width, height), "blur", "sigma", 2))
            .tilings()
            .at(0)
            .tile.pixels();
    };
    EXPECT_GE(tile_for(19'000, 12'650), tile_for(6000, 4000) / 2);
    EXPECT_LE(tile_for(19'000, 12'650), tile_for(6000, 4000) * 2);
}

TEST(Tiler, TileBuffersFitTheDevicesLimits) {
    const Planned planned(with(source(200'000, 100'000), "blur", "sigma", 5),
                          gpu(48 << 10, 2 * mebibyte));
    const TileLimits limits{.memory = 16 * mebibyte, .host_threads = 8};
    const Tiling tiling = planned.tilings(limits).at(0);
    std::uint64_t total = 0;
    for (ImageId id = 0; id < planned.plan.images.size(); ++id) {
        const std::uint64_t bytes = planned.plan.images[id].packing.bytes(tiling.capacity_of(id));
        EXPECT_LE(bytes, 2 * mebibyte);
        total += bytes;
    }
    EXPECT_GT(tiling.tiles_in_flight, 1);
    EXPECT_LE(total * tiling.tiles_in_flight, limits.memory);
}

TEST(Tiler, AnInputThatIsReadAnywhereIsMadeWholeFirstInItsOwnFormat) {
    const Planned planned(with_source(source(), R"(
        #pragma input(src)
        vec4 mainPixel(ivec2 p) { return src(src_size - 1 - p); }
    )"));
    const std::vector<Tiling> tilings = planned.tilings();
    ASSERT_EQ(tilings.size(), 2);
    EXPECT_EQ(describe(planned.plan.images[planned.plan.phases[0].outputs[0]].packing), "rgba8");
    EXPECT_THROW(planned.tilings({.memory = 64 * mebibyte}), Error);
}

TEST(Tiler, TilesCoverEachOfSeveralResultsOnce) {
    const ImageValue soft = with(source(301, 203), "blur", "sigma", 1);
    const Planned planned(
        {soft, with(soft, "resize", "scale", 0.01), with(soft, "pad", "margin", 9)});
    const Tiling tiling = planned.tilings({.max_edge = 40}).at(0);
    for (const ImageId result : planned.plan.results) {
        std::int64_t pixels = 0;
        Rect covered;
        for (TileQueue queue(Rect::of(tiling.size)); !queue.empty();) {
            const Rect area = planned.areas_for(queue.take(tiling.tile))[result];
            EXPECT_TRUE(tiling.capacity_of(result).contains(area.size()));
            pixels += area.size().pixels();
            covered = area.is_empty() ? covered : covered.joined(area);
        }
        const Size& size = planned.plan.size_of(planned.graph, result);
        EXPECT_EQ(pixels, size.pixels());
        EXPECT_EQ(covered, Rect::of(size));
    }
}

}  // namespace
}  // namespace polyglaze::image::test
