// Renders that are short of memory or would take long: the bytes stay the same, and they can be
// stopped.

#include <gmock/gmock.h>

#include <cstring>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using Budgets = DeviceTest;
POLYGLAZE_DEVICE_SUITE(Budgets);

Image streamed(Bitmap& bitmap) {
    const auto [width, height] = bitmap.size();
    return Image::from_callback(
        width, height, bitmap.format(), [&](const Region& rows, const ImageView& to) {
            const std::int64_t first = bitmap.offset(0, static_cast<int>(rows.y), 0);
            std::memcpy(to.data, &bitmap.storage()[first], rows.height * to.strides.row);
        });
}

/// Turns an image many times, and mixes it with the original at the end.
Image turned_and_mixed(const Image& source) {
    Image image = source;
    for (int time = 0; time < 12; ++time) {
        image = image.apply("rotate", {{"angle", 30}, {"expand", false}, {"outside", "edge"}});
    }
    return image.apply("arithmetic", {{"other", source}, {"operation", "difference"}});
}

TEST_P(Budgets, AChainOfWarpsIsSplitAndSpilledWithTheSameBytes) {
    Bitmap source = Bitmap::noise({320, 240}, rgba8);
    const Bitmap expected = render(turned_and_mixed(source.image()), rgba8);
    for (const Image& image : {source.image(), streamed(source)}) {
        EXPECT_TRUE(same_bytes(render(turned_and_mixed(image), rgba8, {.memory_limit = 1 << 20}),
                               expected));
        EXPECT_THAT(report().explanation, HasSubstr("spilled to disk"));
    }
}

TEST_P(Budgets, AWideBlurUnderAMemoryLimitTakesFewTiles) {
    const Bitmap source = Bitmap::noise({400, 300}, rgba8);
    const Image blurred = source.image().apply("blur", {{"sigma", 30}});
    const Bitmap expected = render(blurred, rgba8);
    EXPECT_TRUE(same_bytes(render(blurred, rgba8, {.memory_limit = 2 << 20}), expected));
    // Fragment shaders store every stage, and a card takes smaller tiles so that copies overlap.
    const DeviceInfo device = GetParam().info();
    const bool draws_on_card = device.api == "gl-fragment" && device.kind == DeviceKind::gpu;
    EXPECT_LT(report().tiles, draws_on_card ? 80 : 60);
}

/// Takes as long as `rounds` says.
const Filter& slow_filter() {
    static const Filter filter = Filter::from_source(R"(
        uniform int rounds, limit;
        #pragma input(src, 1)
        vec4 mainPixel(ivec2 p) {
            vec4 c = src(p + ivec2(1, -1));
            for (int i = 0; i < rounds; ++i) {
                if (i >= limit) break;
                c = c * 0.999 + 0.0005;
            }
            return c;
        })");
    return filter;
}

TEST_P(Budgets, WorkThatLooksLongIsCutWithTheSameBytes) {
    const bool is_cpu = GetParam().info().kind == DeviceKind::cpu;
    const Bitmap source = Bitmap::noise({1100, is_cpu ? 70 : 700}, rgba8);
    const auto image = [&](int rounds) {
        return source.image().apply(slow_filter(), {{"rounds", rounds}, {"limit", 3}});
    };
    const Bitmap cut = render(image(900'000'000), rgba8);
    EXPECT_THAT(report().explanation, ContainsRegex("were cut [0-9]+ times"));
    EXPECT_TRUE(same_bytes(cut, render(image(3), rgba8)));
}

/// Options that stop the render at its second poll after the kernels have been built.
RenderOptions stopping_early(std::stop_source& stop, int& polls) {
    return {.stop = stop.get_token(), .poll = [&] {
                if (++polls == 2) {
                    stop.request_stop();
                }
            }};
}

// Without a check for a stop within it, the only tile would end before the first poll.
TEST_P(Budgets, ARenderOfOneLongTileIsStoppedWithinIt) {
    const Bitmap source = Bitmap::noise({1024, 700}, rgba8);
    const auto image = [&](int rounds) {
        return source.image().apply(slow_filter(), {{"rounds", rounds}, {"limit", rounds}});
    };
    render(image(1), rgba8);
    // llvmpipe would cut a longer loop short.
    const DeviceInfo& device = GetParam().info();
    const int rounds = device.kind == DeviceKind::cpu && device.api != "native" ? 8000 : 500'000;
    std::stop_source stop;
    int polls = 0;
    EXPECT_TRUE(raises([&] { render(image(rounds), rgba8, stopping_early(stop, polls)); },
                       {ErrorCode::cancelled}));

    stop = {};
    polls = 0;
    Bitmap result(source.size(), rgba8);
    Pipeline pipeline(image(rounds), on_device(stopping_early(stop, polls)));
    EXPECT_TRUE(raises([&] { pipeline.run(result.view()); }, {ErrorCode::cancelled}));
}

// One block of such a rank takes about a second, and cannot be cut.
TEST_P(Budgets, TheNativeDeviceIsStoppedWithinAWideRank) {
    if (GetParam().info().api != "native") {
        GTEST_SKIP() << "no driver can interrupt a kernel";
    }
    const Bitmap source = Bitmap::noise({250, 250}, rgba8);
    const Bitmap tiny = Bitmap::noise({1, 1}, rgba8);
    render(tiny.image().apply("median", {{"radius", 300}}), rgba8);
    Bitmap result(source.size(), rgba8);
    const std::vector<std::uint8_t> untouched = result.bytes();
    std::stop_source stop;
    int polls = 0;
    const Image median = source.image().apply("median", {{"radius", 1000}});
    EXPECT_TRUE(raises([&] { render_into(median, result.view(), stopping_early(stop, polls)); },
                       {ErrorCode::cancelled}));
    EXPECT_TRUE(result.bytes() == untouched);
}

}  // namespace
}  // namespace polyglaze::test
