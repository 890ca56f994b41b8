// Renders whose tiles several devices share.

#include "support.hpp"

namespace polyglaze::test {
namespace {

TEST_F(Together, TilesGoToEveryDeviceUnderEachPolicy) {
    devices.push_back(Device::find("gl-fragment"));
    const Bitmap source = Bitmap::noise({203, 301}, rgba8);
    const Picture expected = reference::blur(reference::decode(source), 1);
    for (const Policy policy : {Policy::in_turn, Policy::greedy, Policy::balanced}) {
        Bitmap result(source.size(), rgba8);
        RenderReport report;
        source.image()
            .apply("blur", {{"sigma", 1}})
            .render(result.view(),
                    {.devices = devices, .max_tile_edge = 50, .report = &report, .policy = policy});
        EXPECT_TRUE(matches(result, expected)) << report.explanation;
        EXPECT_TRUE(policy != Policy::in_turn || are_all_devices(report.devices))
            << report.explanation;
    }
}

TEST_F(Together, StatisticsAddUpTheTilesOfEveryDevice) {
    devices.push_back(Device::find("gl-fragment"));
    const Bitmap source = Bitmap::noise({203, 301}, rgba8);
    for (const Policy policy : {Policy::in_turn, Policy::balanced}) {
        RenderReport report;
        const RenderOptions options{
            .devices = devices, .max_tile_edge = 50, .report = &report, .policy = policy};
        EXPECT_TRUE(matches(source.image().statistics(rgba8, 256, options), source, 256));
        EXPECT_TRUE(policy != Policy::in_turn || are_all_devices(report.devices))
            << report.explanation;
    }
}

TEST_F(Together, AnImageThatIsReadAnywhereReachesEveryDevice) {
    const Filter turn = Filter::from_source(R"(
        #pragma input(src)
        vec4 mainPixel(ivec2 p) { return src(src_size - 1 - p); })");
    const Bitmap source = Bitmap::noise({100, 90}, rgba8);
    const Picture decoded = reference::decode(source);
    Bitmap result(source.size(), rgba8);
    RenderReport report;
    source.image().apply(turn).render(
        result.view(),
        {.devices = devices, .max_tile_edge = 30, .report = &report, .policy = Policy::in_turn});
    EXPECT_TRUE(matches(
        result, Picture(source.size(), [&](int x, int y) { return decoded.at(99 - x, 89 - y); })));
    EXPECT_TRUE(are_all_devices(report.devices)) << report.explanation;
}

TEST_F(Together, ADeviceThatCannotDoTheWorkIsLeftOut) {
    const Filter mirror = Filter::from_source(R"(
        #pragma input(src)
        vec4 mainPixel(ivec2 p) { return src(ivec2(src_size.x - 1 - p.x, p.y)); })");
    const Bitmap source = Bitmap::noise({70'001, 1}, rgba8);  // No texture is so wide.
    Bitmap result(source.size(), rgba8);
    RenderReport report;
    source.image().apply(mirror).render(
        result.view(),
        {.devices = {Device::find("gl-fragment"), devices.back()}, .report = &report});
    EXPECT_EQ(result.get(0, 0, 1), source.get(70'000, 0, 1));
    EXPECT_EQ(report.devices, std::vector{devices.back()});
    EXPECT_NE(report.explanation.find("declined"), std::string::npos) << report.explanation;
}

}  // namespace
}  // namespace polyglaze::test
