// Which passes the default schedule gives.

#include <gtest/gtest.h>

#include <set>

#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

TEST(Planner, ColorFiltersJoinThePassesAroundThem) {
    const ImageValue before = with(source(), "exposure", "stops", 1);
    const Planned planned(with(with(before, "blur", "sigma", 2), "saturation", "amount", 2));
    const std::vector<std::string> expected{"exposure + blur.across + blur.down + saturation"};
    EXPECT_EQ(planned.pass_names(), expected);
    EXPECT_EQ(planned.plan.passes[0].sweep.size(), 3);
}

TEST(Planner, ASeparableFilterIsCutWhereItsHalosWouldCostMore) {
    const std::vector<std::string> expected{"taps.across", "taps.down"};
    EXPECT_EQ(Planned(with_taps(source(), 24)).pass_names(), expected);
    EXPECT_EQ(Planned(with(source(), "blur", "sigma", 8)).plan.passes.size(), 2);
}

TEST(Planner, ASeparableFilterThatPadsItsImageIsOnePass) {
    const ImageValue padded = with_source(source(), R"(
        #pragma stage(across)
        #pragma input(src, 8, 0)
        #pragma size(src_size.x + 8, src_size.y)
        vec4 mainPixel(ivec2 p) {
            vec4 sum = vec4(0);
            for (int i = 0; i <= 8; ++i) sum += src(p - ivec2(i, 0));
            return sum;
        }

        #pragma stage(down)
        #pragma input(across, 0, 8)
        #pragma size(src_size.x + 8, src_size.y + 8)
        vec4 mainPixel(ivec2 p) {
            vec4 sum = vec4(0);
            for (int i = 0; i <= 8; ++i) sum += across(p - ivec2(0, i));
            return sum;
        })");
    EXPECT_EQ(Planned(padded).pass_names(), std::vector<std::string>{"test.across + test.down"});
}

TEST(Planner, ACostlyProducerThatCannotBeLineBufferedIsStored) {
    const ImageValue blurred = with(with(source(), "exposure", "stops", 1), "blur", "sigma", 2);
    const std::vector<std::string> expected{"exposure", "blur.across", "blur.down"};
    EXPECT_EQ(Planned(blurred, gpu(0)).pass_names(), expected);
}

TEST(Planner, ANeighborhoodIsNeverComputedTwice) {
    const Planned planned(with(with(source(), "unsharp", "sigma", 1), "unsharp", "sigma", 2));
    const std::vector<std::string> expected{
        "blur.across + blur.down + unsharp + blur.across + blur.down + unsharp"};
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
    EXPECT_EQ(Planned(with(source(), "unsharp", "sigma", 1.5)).programs(),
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

TEST(Planner, AMovingSigmaNeedsFewPrograms) {
    // A GPU has a program for each class of reach, or two if both line buffers do not fit one.
    hal::Description through_gl = gpu();
    through_gl.preferred_shared_memory = 16 << 10;
    for (const auto& [device, expected] :
         {std::pair{cpu(), 5}, {gpu(), 9}, {gpu(32 << 10), 9}, {through_gl, 9}}) {
        std::set<std::string> programs;
        // Every radius once.
        for (int radius = 0; radius <= 150; ++radius) {
            const Planned planned(with(source(), "unsharp", "sigma", radius / 3.001), device);
            std::ranges::copy(planned.programs(), std::inserter(programs, programs.end()));
        }
        EXPECT_EQ(programs.size(), expected);
    }
}

/// How many passes compute the stage of that name.
std::size_t passes_with(const Planned& planned, const std::string& stage) {
    return std::ranges::count_if(planned.pass_names(), [&](const std::string& name) {
        return name.find(stage) != std::string::npos;
    });
}

TEST(Planner, SeveralResultsShareTheirCommonWorkInOnePhase) {
    const ImageValue soft = with(source(), "blur", "sigma", 2);
    const Planned planned({with(soft, "exposure", "stops", 1),
                           with(soft, "saturation", "amount", 2),
                           with(soft, "resize", "scale", 0.5)});
    EXPECT_EQ(passes_with(planned, "blur.down"), 1);
    ASSERT_EQ(planned.plan.phases.size(), 1);
    EXPECT_EQ(planned.plan.phases[0].steps.size(), planned.plan.passes.size());
    ASSERT_EQ(planned.plan.results.size(), 3);
    for (std::size_t index = 0; index < 3; ++index) {
        const StoredImage& result = planned.plan.images[planned.plan.results[index]];
        EXPECT_EQ(result.node, planned.graph.results[index]);
        EXPECT_EQ(describe(result.packing), "rgba8");
    }
}

TEST(Planner, AResultThatIsUsedAgainIsCopiedFromFloats) {
    const ImageValue linear = with(source(64, 64, rgba32f), "exposure", "stops", 1);
    const Planned planned({linear, linear, with(linear, "saturation", "amount", 2)});
    const std::vector<std::string> expected{"exposure", "saturation", "copy", "copy"};
    EXPECT_EQ(planned.pass_names(), expected);
    EXPECT_FALSE(planned.plan.images[planned.plan.passes[0].output].is_result);
    EXPECT_NE(planned.plan.results[0], planned.plan.results[1]);
}

}  // namespace
}  // namespace polyglaze::image::test
