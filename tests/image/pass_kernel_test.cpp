// Which passes share a program.

#include <gtest/gtest.h>

#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

std::vector<std::string> programs_of(const ImageValue& input, std::string_view filter) {
    return Planned(with_source(input, filter)).programs();
}

constexpr std::string_view scaling_filter = R"(
    uniform float gain = 2.0;
    #pragma input(src, 1)
    vec4 mainPixel(ivec2 p) { return gain * src(p + 1); })";

TEST(PassIdentity, LeavesOutNamesSizesAndValues) {
    const std::string_view renamed = R"(
        uniform float factor = 3.0;
        #pragma input(source, 2)
        vec4 mainPixel(ivec2 at) { return factor * source(at + 1); })";
    EXPECT_EQ(programs_of(source(600, 400), scaling_filter), programs_of(source(31, 900), renamed));
}

TEST(PassIdentity, HoldsTheCodeAndTheFormats) {
    const std::vector<std::string> programs = programs_of(source(), scaling_filter);
    EXPECT_NE(programs, programs_of(source(), R"(
        uniform float gain = 2.0;
        #pragma input(src, 1)
        vec4 mainPixel(ivec2 p) { return gain * src(p - 1); })"));

    PixelFormat reversed = rgba8;
    reversed.order = ChannelOrder::bgr;
    EXPECT_NE(programs, programs_of(source(6000, 4000, reversed), scaling_filter));
}

TEST(PassIdentity, IsTheSameForEqualPassesOfOnePlan) {
    ImageValue image = source();
    for (int copy = 0; copy < 4; ++copy) {
        image = with(image, "median", "radius", 2);
    }
    const std::vector<std::string> programs = Planned(image).programs();
    ASSERT_EQ(programs.size(), 4);
    EXPECT_EQ(programs[1], programs[2]);
    EXPECT_NE(programs[0], programs[1]);
}

}  // namespace
}  // namespace polyglaze::image::test
