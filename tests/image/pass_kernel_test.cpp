// Which passes share a program, and what the calls of a stage share within one.

#include <gtest/gtest.h>

#include "image/codegen/build_pass.hpp"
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
        #pragma input(source, 1)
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
        image = with(image, "rotate", "angle", 10);
    }
    const std::vector<std::string> programs = Planned(image).programs();
    ASSERT_EQ(programs.size(), 4);
    EXPECT_EQ(programs[1], programs[2]);
    EXPECT_NE(programs[0], programs[1]);
}

TEST(PassCode, HasTheLocalArraysOfAStageOnceHoweverOftenItIsCalled) {
    const ImageValue tabulated = with_source(source(), R"(
        vec4 mainColor(vec4 src) {
            float table[5000];
            table[int(4999.0 * src.r)] = src.g;
            return vec4(table[int(4999.0 * src.b)]);
        })");
    const Planned planned(with_source(tabulated, R"(
        #pragma input(src, 2)
        #pragma map(src, 8.0)
        #pragma size(src_size.x / 8, src_size.y / 8)
        vec4 mainPixel(ivec2 p) {
            return src(8 * p + 2) + src(8 * p + 3) + src(8 * p + 4) + src(8 * p + 5);
        })"));
    ASSERT_EQ(planned.plan.passes.size(), 1);
    const PassKernel kernel = describe_kernel(planned.plan, planned.graph, planned.plan.passes[0]);
    const ir::Program program = build_pass(kernel).program;
    EXPECT_EQ(std::ranges::count(program.arrays, ir::Space::local, &ir::Array::space), 1);
}

}  // namespace
}  // namespace polyglaze::image::test
