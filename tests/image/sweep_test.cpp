// How a CPU's passes are cut, and how their columns and line buffers are sized.

#include <gtest/gtest.h>

#include "common/allocation_counter.hpp"
#include "image/codegen/pass_kernel.hpp"
#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

/// Two rounds of means, of which the first is used twice.
constexpr std::string_view two_rounds = R"(
    #pragma stage(square)
    vec4 mainColor(vec4 src) { return src * src; }
    #pragma stage(variance)
    #pragma use(mean = blur(src, sigma = 2))
    #pragma use(mean_square = blur(square, sigma = 2))
    vec4 mainColor(vec4 mean, vec4 mean_square) { return mean_square - mean * mean; }
    #pragma stage(result)
    #pragma use(smooth_variance = blur(variance, sigma = 2))
    vec4 mainColor(vec4 src, vec4 mean, vec4 smooth_variance) {
        return mix(mean, src, smooth_variance);
    })";

TEST(Sweeps, TakeAllStagesOfAPipelineInOnePass) {
    const Planned planned(with(with_source(source(), two_rounds), "resize", "scale", 0.3), cpu());
    ASSERT_EQ(planned.plan.passes.size(), 1);
    EXPECT_EQ(planned.areas_for({0, 300, 1800, 301})[0].left, 0);
}

TEST(Sweeps, NeedTheSumOfTheirReaches) {
    const Planned planned(with_source(source(), two_rounds), cpu());
    ASSERT_EQ(planned.plan.passes.size(), 1);
    EXPECT_EQ(planned.areas_for({100, 200, 300, 400})[0], (Rect{88, 188, 312, 412}));
}

TEST(Sweeps, DecodeEachPixelOnce) {
    for (const PixelFormat& format : {rgb8, rgba8}) {
        const Planned planned(with(source(64, 64, format), "unsharp", "sigma", 2), cpu());
        const std::string text = describe(planned.plan, planned.graph, planned.plan.passes[0]);
        EXPECT_EQ(text.find("srgb_to_linear"), text.rfind("srgb_to_linear")) << text;
        const auto decodes = [&](const RowLoop& loop) {
            return name_of(planned.graph.nodes[loop.node]) == "(srgb_to_linear)";
        };
        EXPECT_EQ(std::ranges::count_if(planned.plan.passes[0].sweep, decodes), 1);
    }
}

TEST(Sweeps, FuseTheLoopsThatPassPixelsOnInPlace) {
    // One loop for the source and its square, one for the variance, three across, and the result.
    const Planned planned(with_source(source(), two_rounds), cpu());
    EXPECT_EQ(planned.plan.passes[0].sweep.size(), 6);
}

TEST(Sweeps, EndWhereHalosGrowTooLong) {
    ImageValue image = source();
    for (int step = 0; step < 3; ++step) {
        image = with_taps(image, 120);
    }
    EXPECT_EQ(Planned(image, cpu()).plan.passes.size(), 3);
}

TEST(Sweeps, KeepOnlyTheRowsThatAreStillRead) {
    const Planned planned(with(source(), "blur", "sigma", 2), cpu());
    const SweepGeometry rings = geometry_of(planned.plan.passes[0].sweep, planned.graph, {256, 1});
    ASSERT_EQ(rings.size(), 3);
    EXPECT_EQ(rings[0].rows, 1);
    EXPECT_EQ(rings[0].span, 256 + 12);
    EXPECT_EQ(rings[1].rows, 13);
    EXPECT_EQ(rings[1].span, 256);
}

TEST(Sweeps, FitTheCacheAndBusyEveryThread) {
    hal::Description device = cpu();
    device.limits.compute_units = 16;
    for (const double sigma : {1.0, 4.0, 10.0}) {
        const Planned planned(with(source(), "blur", "sigma", sigma), device);
        const Pass& pass = planned.plan.passes[0];
        Size column;
        const auto choose = [&] {
            column = column_size(pass.sweep, planned.graph, pass.block, {6000, 4000});
        };
        EXPECT_EQ(polyglaze::test::allocations_during(choose), 0);
        EXPECT_GE(divide_up(6000, column.width) * divide_up(4000, column.height), 16);
        std::int64_t cells = 0;
        for (const RingGeometry& ring :
             geometry_of(pass.sweep, planned.graph, {column.width, pass.block.size.height})) {
            cells += ring.rows * ring.span;
        }
        EXPECT_LE(cells * bytes_per_cell, device.l2_cache_bytes / 2);
    }
}

TEST(Sweeps, TryOpaquePixelsOnlyWhereAlphaCostsMuch) {
    const auto tries_opaque = [](const PixelFormat& format, const char* filter, const char* name) {
        const Planned planned(with(source(64, 64, format), filter, name, 2), cpu());
        return describe_kernel(planned.plan, planned.graph, planned.plan.passes[0])
            .sweep.tries_opaque;
    };
    EXPECT_TRUE(tries_opaque(rgba8, "blur", "sigma"));
    EXPECT_FALSE(tries_opaque(rgb8, "blur", "sigma"));
    EXPECT_FALSE(tries_opaque(rgba8, "exposure", "stops"));
}

}  // namespace
}  // namespace polyglaze::image::test
