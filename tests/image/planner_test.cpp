#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "image/codegen/shell.hpp"
#include "image/graph/apply.hpp"
#include "image/graph/storing.hpp"
#include "image/plan/memory_budget.hpp"
#include "image/plan/planner.hpp"
#include "image/plan/tiler.hpp"
#include "image/render/tile_queue.hpp"
#include "polyglaze/error.hpp"

namespace polyglaze::image {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

hal::Description gpu(std::uint64_t shared_memory = 48 << 10,
                     std::uint64_t max_allocation = 1024 * mebibyte) {
    return {{.limits = {4096 * mebibyte, max_allocation, shared_memory, 256}}};
}

/// Planning never looks at pixels.
ImageValue source(std::int64_t width = 6000, std::int64_t height = 4000,
                  const PixelFormat& format = rgba8) {
    static const std::array<float, 4> nothing{};
    return host_value({nothing.data(), width, height, format});
}

ImageValue with(const ImageValue& input, std::string_view builtin, const std::string& name,
                double value) {
    return apply(*load_builtin_filter(builtin), input, {{name, std::vector{value}}});
}

ImageValue with_source(const ImageValue& input, std::string_view text) {
    return apply(*load_filter_source(text, "test"), input, {});
}

/// A plan with the graph that it refers to.
struct Planned {
    explicit Planned(const ImageValue& picture, const hal::Description& device = gpu())
        : root(encoded_for(picture, picture.format)),
          plan(make_plan(*root, device, {{picture.format}})) {}

    std::vector<std::string> pass_names() const {
        std::vector<std::string> names(plan.passes.size());
        std::ranges::transform(plan.passes, names.begin(), &Pass::name);
        return names;
    }

    std::string programs() const {
        std::string identities;
        for (const Pass& pass : plan.passes) {
            identities += write_shell(plan, pass).shader.identity();
        }
        return identities;
    }

    NodePtr root;
    Plan plan;
};

TEST(Planner, ColorFiltersJoinThePassesAroundThem) {
    const ImageValue before = with(source(), "exposure", "stops", 1);
    const Planned planned(with(with(before, "blur", "sigma", 2), "saturation", "amount", 2));
    const std::vector<std::string> expected{"exposure + blur.across + blur.down + saturation"};
    EXPECT_EQ(planned.pass_names(), expected);
    EXPECT_EQ(planned.plan.passes[0].staged.size(), 2);
}

TEST(Planner, ASeparableFilterIsCutWhereItsMarginsWouldCostMore) {
    const std::vector<std::string> expected{"blur.across", "blur.down"};
    EXPECT_EQ(Planned(with(source(), "blur", "sigma", 8)).pass_names(), expected);
}

TEST(Planner, ACostlyProducerThatCannotBeStagedIsStored) {
    const ImageValue blurred = with(with(source(), "exposure", "stops", 1), "blur", "sigma", 2);
    const std::vector<std::string> expected{"exposure", "blur.across", "blur.down"};
    EXPECT_EQ(Planned(blurred, gpu(0)).pass_names(), expected);
}

TEST(Planner, ANeighborhoodIsNeverComputedTwice) {
    const Planned planned(with(with(source(), "unsharp", "sigma", 1), "unsharp", "sigma", 2));
    const std::vector<std::string> expected(2, "blur.across + blur.down + unsharp");
    EXPECT_EQ(planned.pass_names(), expected);
}

TEST(Planner, AnImageWithoutAlphaIsNotWeightedByIt) {
    const auto weights = [](const PixelFormat& format) {
        const ImageValue exposed = with(source(64, 64, format), "exposure", "stops", 1);
        const Planned planned(with(exposed, "blur", "sigma", 2));
        return describe(planned.plan, planned.plan.passes[0]).find("premultiply") !=
               std::string::npos;
    };
    EXPECT_TRUE(weights(rgba8));
    EXPECT_FALSE(weights(rgb8));
}

TEST(Planner, ProgramsDependOnNeitherSizesNorValues) {
    EXPECT_EQ(Planned(with(source(), "unsharp", "sigma", 1)).programs(),
              Planned(with(source(1, 7), "unsharp", "sigma", 2.5)).programs());
}

TEST(Planner, AVeryLongChainIsCutIntoPassesOfBoundedSize) {
    ImageValue picture = source();
    for (int step = 0; step < 5000; ++step) {
        picture = with(picture, "exposure", "stops", 0);
    }
    const Planned planned(picture);
    EXPECT_LT(planned.plan.passes.size(), 200);
    for (const Pass& pass : planned.plan.passes) {
        EXPECT_LE(pass.computed.size(), 48);
    }
}

TEST(Planner, ColorFiltersJoinAMapUnlessItWouldRepeatThem) {
    const ImageValue exposed = with(source(), "exposure", "stops", 1);
    const auto names = [&](double angle) {
        return Planned(with(with(exposed, "rotate", "angle", angle), "saturation", "amount", 2))
            .pass_names();
    };
    EXPECT_EQ(names(90), std::vector<std::string>{"exposure + rotate.moved + saturation"});
    EXPECT_EQ(names(10), (std::vector<std::string>{"exposure", "warp.linear + saturation"}));
    EXPECT_EQ(Planned(with(source(), "rotate", "angle", 10)).programs(),
              Planned(with(source(90, 50), "rotate", "angle", 200)).programs());
}

TEST(Tiler, ACropNeedsOnlyItsOwnPixels) {
    const Planned planned(with(source(), "crop", "y", 3000));
    const std::vector<Phase> phases = make_phases(planned.plan, gpu(), {});
    EXPECT_EQ(needed_areas(planned.plan, phases.at(0), {10, 20, 30, 40})[0],
              (Rect{10, 3020, 30, 3040}));
}

TEST(Tiler, MappedInputsFitTheMemoryAndAreSeldomReadTwice) {
    const ImageValue large = source(40'000, 30'000);
    for (const ImageValue& picture :
         {with(large, "resize", "scale", 0.02), with(large, "resize", "scale", 0.9),
          with(large, "rotate", "angle", 90), with(large, "rotate", "angle", 30)}) {
        const Planned planned(picture);
        const Phase phase = make_phases(planned.plan, gpu(), {.memory = 1024 * mebibyte}).at(0);
        std::int64_t pixels = 0;
        for (TileQueue queue(Rect::of(phase.size)); !queue.empty();) {
            const Size piece = needed_areas(planned.plan, phase, queue.take(phase.tile))[0].size();
            ASSERT_LE(piece.pixels(), phase.largest_pieces.at(0).pixels());
            pixels += piece.pixels();
        }
        EXPECT_LT(pixels, 2 * large.node->size.pixels()) << planned.pass_names().back();
    }
}

TEST(Tiler, ReachesAddUpAlongAChain) {
    const Planned planned(with(with(source(), "blur", "sigma", 2), "blur", "sigma", 1));
    const std::vector<Phase> phases = make_phases(planned.plan, gpu(), {.max_edge = 100});
    ASSERT_EQ(phases.size(), 1);
    EXPECT_EQ(needed_areas(planned.plan, phases[0], {100, 0, 200, 100})[0],
              (Rect{91, 0, 209, 109}));
}

TEST(Tiler, TilesCoverTheImageOnce) {
    const Planned planned(source(1001, 333));
    const Phase phase = make_phases(planned.plan, gpu(), {.max_edge = 64}).at(0);
    std::int64_t pixels = 0;
    Rect covered;
    for (TileQueue queue(Rect::of(phase.size)); !queue.empty();) {
        const Rect tile = queue.take(phase.tile);
        EXPECT_TRUE((Size{64, 64}.holds(tile.size())));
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
    EXPECT_GT(make_phases(planned.plan, gpu(), {}).at(0).tile.pixels(), 50'000);
}

TEST(Tiler, AThousandPhasesNeedTheMemoryOfOneAndLookOnlyAtTheirOwnImages) {
    ImageValue picture = source(1000, 1000, rgba32f);
    for (int step = 0; step < 1000; ++step) {
        picture = with_source(picture,
                              "#pragma input(src)\nvec4 mainPixel(ivec2 p) { return src(p.yx); }");
    }
    const Planned planned(picture);
    EXPECT_TRUE(wholes_fit(planned.plan, gpu(), 40 * mebibyte));
    const std::vector<Phase> phases = make_phases(planned.plan, gpu(), {.memory = 40 * mebibyte});
    ASSERT_EQ(phases.size(), 1001);
    for (std::size_t index = 1; index < phases.size(); ++index) {
        EXPECT_LE(phases[index].largest_pieces.size(), 1);
        EXPECT_EQ(phases[index].last_to_need, std::vector{phases[index - 1].output});
    }
}

TEST(Tiler, TenTimesTheFiltersOrPixelsTakeTenTimesThePassesOrTiles) {
    const auto passes_for = [](int filters) {
        ImageValue picture = source();
        for (int step = 0; step < filters; step += 2) {
            picture = with(with(picture, "blur", "sigma", 1), "exposure", "stops", 1);
        }
        return Planned(picture).plan.passes.size();
    };
    EXPECT_LE(passes_for(1000), 10 * passes_for(100));

    const auto tile_for = [](std::int64_t width, std::int64_t height) {
        return make_phases(Planned(with(source(width, height), "blur", "sigma", 2)).plan, gpu(), {})
            .at(0)
            .tile.pixels();
    };
    EXPECT_GE(tile_for(19'000, 12'650), tile_for(6000, 4000) / 2);
    EXPECT_LE(tile_for(19'000, 12'650), tile_for(6000, 4000) * 2);
}

TEST(Tiler, PiecesFitTheDevicesLimits) {
    const Planned planned(with(source(200'000, 100'000), "blur", "sigma", 5));
    const TileLimits limits{.memory = 16 * mebibyte, .host_threads = 8};
    const Phase phase = make_phases(planned.plan, gpu(48 << 10, 2 * mebibyte), limits).at(0);
    std::uint64_t total = 0;
    for (std::size_t slot = 0; slot < planned.plan.slots.size(); ++slot) {
        const std::uint64_t bytes =
            planned.plan.slots[slot].packing.bytes(phase.largest_pieces.at(slot));
        EXPECT_LE(bytes, 2 * mebibyte);
        total += bytes;
    }
    EXPECT_GT(phase.tiles_in_flight, 1);
    EXPECT_LE(total * phase.tiles_in_flight, limits.memory);
}

TEST(Tiler, AnInputThatIsReadAnywhereIsMadeWholeFirstInItsOwnFormat) {
    const Planned planned(with_source(source(), R"(
        #pragma input(src)
        vec4 mainPixel(ivec2 p) { return src(src_size - 1 - p); }
    )"));
    const std::vector<Phase> phases = make_phases(planned.plan, gpu(), {});
    ASSERT_EQ(phases.size(), 2);
    EXPECT_EQ(describe(planned.plan.slots[phases[0].output].packing), "rgba8");
    EXPECT_THROW(make_phases(planned.plan, gpu(), {.memory = 64 * mebibyte}), Error);
}

}  // namespace
}  // namespace polyglaze::image
