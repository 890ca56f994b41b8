// A driver that cuts loops short gives an error or another device, and never a result.

#include "long_loops.hpp"

namespace polyglaze::test {
namespace {

class LongLoops : public DeviceTest {
protected:
    Image counted_to(int count) const {
        return source.image().apply(counting_filter(), {{"count", count}});
    }

    static void expect_ones(const Bitmap& result) {
        EXPECT_TRUE(matches(result, Picture(result.size(), [](int, int) {
                                return Color{1, 1, 1, 1};
                            })));
    }

    Bitmap source = Bitmap::noise({3, 2}, rgba8);
};
POLYGLAZE_DEVICE_SUITE(LongLoops);

TEST_P(LongLoops, AMeanOfALargeSquareIsRightOrAnError) {
    const Filter mean = Filter::from_source(R"(
        #pragma input(src, r)
        uniform int r = 130;
        vec4 mainPixel(ivec2 p) {
            vec4 sum = vec4(0);
            for (int y = -r; y <= r; ++y)
                for (int x = -r; x <= r; ++x) sum += src(p + ivec2(x, y));
            return sum / float((2 * r + 1) * (2 * r + 1));
        })");
    Bitmap grey({1, 1}, {SampleType::f32, 1});
    grey.set(0, 0, 0, 0.5);
    expect_right_or_cut_short(GetParam(), [&] {
        EXPECT_NEAR(render(grey.image().apply(mean), grey.format()).get(0, 0, 0), 0.5, 1e-6);
    });
}

TEST_P(LongLoops, AConstantBoundIsNoExcuse) {
    const Filter nested = Filter::from_source(R"(
        uniform float one = 1.0;
        vec4 mainColor(vec4 c) {
            float sum = 0.0;
            for (int y = 0; y < 300; ++y)
                for (int x = 0; x < 300; ++x) sum += one;
            return vec4(sum == 90000.0);
        })");
    expect_right_or_cut_short(GetParam(),
                              [&] { expect_ones(render(source.image().apply(nested), rgba8)); });
}

TEST_P(LongLoops, OnePixelInTheLastTileIsEnough) {
    const Filter corner = Filter::from_source(R"(
        #pragma input(src, 0)
        uniform float one = 1.0;
        vec4 mainPixel(ivec2 p) {
            int count = p == src_size - 1 ? 100000 : 3;
            float sum = 0.0;
            for (int i = 0; i < count; ++i) sum += one;
            return vec4(sum == float(count));
        })");
    const Image image = source.image().apply(corner);
    expect_right_or_cut_short(GetParam(), [&] {
        expect_ones(render(image.render_to_device(rgba8, on_device({.max_tile_edge = 2})), rgba8));
    });
}

TEST_P(LongLoops, NeitherAnEarlierPassNorStatisticsHideThem) {
    const Image image = counted_to(too_many_iterations);
    expect_right_or_cut_short(GetParam(), [&] {
        expect_ones(render(image.apply("invert").apply("invert"), rgba8, {.fuse = false}));
    });
    expect_right_or_cut_short(
        GetParam(), [&] { EXPECT_EQ(image.statistics(rgba8, 256, on_device())[0].minimum, 1); });
}

TEST_P(LongLoops, APipelineNoticesThemAndThenWorksAgain) {
    const Variable count(5.0);
    Pipeline pipeline(source.image().apply(counting_filter(), {{"count", count}}), on_device());
    const auto run_with = [&](int value) {
        Bitmap result(source.size(), rgba8);
        pipeline.set(count, value);
        pipeline.run(result.view());
        expect_ones(result);
    };
    run_with(5);
    expect_right_or_cut_short(GetParam(), [&] { run_with(too_many_iterations); });
    run_with(1000);
}

TEST_P(LongLoops, AnotherDeviceTakesOver) {
    const Device native = Device::find("native");
    if (GetParam() == native) {
        GTEST_SKIP() << "it is the device that takes over";
    }
    const Image image = counted_to(too_many_iterations);
    const bool fails_alone =
        expect_right_or_cut_short(GetParam(), [&] { expect_ones(render(image, rgba8)); });
    std::vector<Device> failed;
    const RenderOptions options{
        .devices = {GetParam(), native},
        .on_failover = [&](const Device& device, const Error&) { failed.push_back(device); }};
    Bitmap result(source.size(), rgba8);
    image.render_to_device(rgba8, options).render(result.view());
    expect_ones(result);
    EXPECT_EQ(failed, fails_alone ? std::vector{GetParam()} : std::vector<Device>{});
}

}  // namespace
}  // namespace polyglaze::test
