// Which passes the default schedule gives.

#include <gtest/gtest.h>

#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

TEST(Planner, ColorFiltersJoinThePassesAroundThem) {
    const ImageValue before = with(source(), "exposure", "stops", 1);
    const Planned planned(with(with(before, "blur", "sigma", 2), "saturation", "amount", 2));
    const std::vector<std::string> expected{"exposure + blur.across + blur.down + saturation"};
    EXPECT_EQ(planned.pass_names(), expected);
    EXPECT_EQ(planned.plan.passes[0].line_buffers.size(), 2);
}

TEST(Planner, ASeparableFilterIsCutWhereItsHalosWouldCostMore) {
    const std::vector<std::string> expected{"blur.across", "blur.down"};
    EXPECT_EQ(Planned(with(source(), "blur", "sigma", 8)).pass_names(), expected);
}

TEST(Planner, ACostlyProducerThatCannotBeLineBufferedIsStored) {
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
        return describe(planned.plan, planned.graph, planned.plan.passes[0]).find("premultiply") !=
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
    ImageValue image = source();
    for (int step = 0; step < 5000; ++step) {
        image = with(image, "exposure", "stops", 0);
    }
    const Planned planned(image);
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

}  // namespace
}  // namespace polyglaze::image::test
