// What a plan's cache key tells apart, and what it leaves to the arguments.

#include <gtest/gtest.h>

#include "common/allocation_counter.hpp"
#include "image/plan/tiling/tile_areas.hpp"
#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

bool matches_all_edges(const GraphShape& shape, const Graph& graph) {
    const auto matches = [&](EdgeId edge) { return shape.matches_edge(graph, edge); };
    return std::ranges::all_of(EdgeRange{0, graph.edges.size()}.ids(), matches);
}

/// Also checks that `matches_edge` and `identity` agree, and that equal shapes get equal plans.
bool have_one_shape(const ImageValue& one, const ImageValue& other) {
    const Planned first(one);
    const Planned second(other);
    const bool is_same = first.shape.identity() == second.shape.identity();
    EXPECT_EQ(
        first.shape.nodes == second.shape.nodes && matches_all_edges(first.shape, second.graph),
        is_same);
    EXPECT_TRUE(!is_same || first.plan == second.plan);
    return is_same;
}

TEST(GraphShapes, LeaveOutSizesValuesAndExactReaches) {
    const ImageValue soft = with(source(), "blur", "sigma", 2);
    EXPECT_TRUE(have_one_shape(soft, with(source(3, 90), "blur", "sigma", 1.4)));
    EXPECT_TRUE(have_one_shape(with(soft, "crop", "x", 5), with(soft, "crop", "y", 700)));
    EXPECT_TRUE(have_one_shape(with(soft, "box", "radius", 65), with(soft, "box", "radius", 90)));
}

TEST(GraphShapes, KeepFiltersFormatsAndClassesOfReach) {
    const ImageValue boxed = with(source(), "box", "radius", 8);
    EXPECT_FALSE(have_one_shape(boxed, with(source(), "box", "radius", 9)));
    EXPECT_FALSE(have_one_shape(boxed, with(source(), "erode", "radius", 8)));
    EXPECT_FALSE(have_one_shape(boxed, with(source(6000, 4000, rgb8), "box", "radius", 8)));
    EXPECT_FALSE(have_one_shape(boxed, with(boxed, "box", "radius", 8)));
}

TEST(GraphShapes, KeepTheSizeOfUniformsThatNoStageReads) {
    const std::string code = "vec4 mainColor(vec4 src) { return 0.5 * src; }\n";
    EXPECT_FALSE(have_one_shape(with_source(source(), code),
                                with_source(source(), code + "uniform mat4 unread = mat4(1);")));
}

TEST(GraphShapes, AreTheSameForEveryAffineTransform) {
    const ImageValue unmoved = with(source(), "affine", "matrix", {1, 0, 0, 1, 0, 0});
    for (const std::vector<double>& matrix : {std::vector<double>{1, 0, 0, 1, 7, -3},
                                              {20, 0, 0, 20, 0.5, 0},
                                              {0.05, 0, 0, -1, 0, 0},
                                              {0, 1, -1, 0, 0, 0},
                                              {0.8, 0.15, -0.3, 0.8, 35, 0}}) {
        EXPECT_TRUE(have_one_shape(unmoved, with(source(), "affine", "matrix", matrix)));
    }
}

TEST(GraphShapes, KeepTheAxesOfAMapThatCannotRotate) {
    using enum PixelMap::Axis;
    const auto axes_of = [](const ImageValue& image) {
        const GraphShape shape = Planned(image).shape;
        return std::ranges::find(shape.edges, true, &EdgeShape::is_mapped)->axes;
    };
    EXPECT_EQ(axes_of(with(source(), "crop", "x", 5)), (std::array{shifted, shifted}));
    EXPECT_EQ(axes_of(with(source(), "resize", "scale", 0.4)), (std::array{shifted, scaled}));
    EXPECT_EQ(axes_of(with(source(), "rotate", "angle", 180)), (std::array{scaled, scaled}));
    EXPECT_EQ(axes_of(with(source(), "rotate", "angle", 90)), (std::array{mixed, mixed}));
}

TEST(GraphShapes, KnowTheMapsThatOnlyMovePixels) {
    using Rows = std::array<PixelMap::Steps, 2>;
    const auto steps_of = [](const char* filter, const char* parameter, double value) {
        const GraphShape shape = Planned(with(source(), filter, parameter, value)).shape;
        return std::ranges::find(shape.edges, true, &EdgeShape::is_mapped)->steps;
    };
    EXPECT_EQ(steps_of("crop", "x", 5), (Rows{{{1, 0}, {0, 1}}}));
    EXPECT_EQ(steps_of("rotate", "angle", 90), (Rows{{{0, 1}, {-1, 0}}}));
    EXPECT_EQ(steps_of("rotate", "angle", 180), (Rows{{{-1, 0}, {0, -1}}}));
    EXPECT_EQ(steps_of("rotate", "angle", 270), (Rows{{{0, -1}, {1, 0}}}));
    EXPECT_EQ(steps_of("rotate", "angle", 10), Rows{});
}

TEST(GraphShapes, AreCheckedAndTilesTracedWithoutAllocating) {
    const Planned planned(with(with(source(), "unsharp", "sigma", 20), "rotate", "angle", 10));
    std::vector<Rect> areas = planned.areas_for({0, 0, 1, 1});
    const auto run_again = [&] {
        EXPECT_TRUE(matches_all_edges(planned.shape, planned.graph));
        needed_areas(planned.plan, planned.graph, planned.plan.phases[0], {5, 5, 90, 90}, areas);
    };
    EXPECT_EQ(polyglaze::test::allocations_during(run_again), 0);
}

}  // namespace
}  // namespace polyglaze::image::test
