// Graphs of filters: chains, branches, several inputs, results on the device, and threads.

#include <algorithm>
#include <deque>
#include <future>

#include "common/scoped_variable.hpp"
#include "harness.hpp"

namespace polyglaze::test {
namespace {

using Graphs = DeviceTest;
POLYGLAZE_DEVICE_SUITE(Graphs);

constexpr Size graph_size{45, 31};

Image plus(const Image& image, double offset) {
    static const Filter filter = Filter::from_source(R"(
        uniform float offset;
        vec4 mainColor(vec4 c) { return vec4(c.rgb + offset, c.a); })");
    return image.apply(filter, {{"offset", offset}});
}

Picture plus(const Picture& picture, double offset) {
    return picture.map_rgb([&](double value) { return value + offset; });
}

Image blend(const Image& first, const Image& second) {
    static const Filter filter = Filter::from_source(
        "vec4 mainColor(vec4 first, vec4 second) { return mix(first, second, 0.25); }");
    return first.apply(filter, {{"second", second}});
}

Picture blend(const Picture& first, const Picture& second) {
    return first.combine(second, [](double a, double b) { return 0.75 * a + 0.25 * b; });
}

// Intermediate values go far above 1, and each use of a filter has its own arguments.
TEST_P(Graphs, ChainOfColorFiltersIsOnePassAndIsNotClamped) {
    const Bitmap source = Bitmap::noise(graph_size, rgba8);
    const Image chain = source.image()
                            .apply("exposure", {{"stops", 5}})
                            .apply("saturation", {{"amount", 4}})
                            .apply("exposure", {{"stops", -6}})
                            .apply("saturation", {{"amount", 0.125}});
    const Picture darker = reference::exposure(reference::decode(source), -1);
    EXPECT_TRUE(matches(render(chain, rgba8), reference::saturation(darker, 0.5)));
    EXPECT_EQ(report().passes, 1U);
}

TEST_P(Graphs, ChainOfAHundredFilters) {
    const Bitmap source = Bitmap::noise(graph_size, data32f);
    Image chain = source.image();
    for (int step = 1; step <= 100; ++step) {
        chain = plus(chain, step);
    }
    EXPECT_TRUE(matches(render(chain, data32f), plus(reference::decode(source), 5050)));
}

TEST_P(Graphs, SecondInputHasItsOwnSizeAndFormat) {
    const Bitmap first = Bitmap::noise(graph_size, rgba8);
    for (const Size size : {graph_size, Size{1, 1}, Size{20, 50}, Size{90, 70}}) {
        const Bitmap second =
            Bitmap::noise(size, {SampleType::u16, 1, ChannelOrder::rgb, Encoding{Curve::srgb}}, 2);
        const Image blended = blend(first.image(), second.image());
        const Picture expected = blend(reference::decode(first), reference::decode(second));
        for (const std::int64_t edge : {0, 16}) {
            EXPECT_TRUE(matches(render(blended, rgba8, {.max_tile_edge = edge}), expected))
                << "with " << size.width << "x" << size.height << ", tiles of " << edge;
        }
    }
}

TEST_P(Graphs, BranchIsSharedBetweenDifferentReaches) {
    const Bitmap source = Bitmap::noise(graph_size, rgba8);
    const Image shared = source.image().apply("blur", {{"sigma", 1}});
    const Image joined = blend(shared.apply("blur", {{"sigma", 2}}), plus(shared, 0.1));

    const Picture soft = reference::blur(reference::decode(source), 1);
    const Picture expected = blend(reference::blur(soft, 2), plus(soft, 0.1));
    EXPECT_TRUE(matches(render(joined, rgba8), expected));
    EXPECT_TRUE(matches(render(joined, rgba8, {.max_tile_edge = 13}), expected));
}

// Walked as a tree, this graph would have 2^40 leaves.
TEST_P(Graphs, SharedBranchesAreVisitedOnce) {
    const Bitmap source = Bitmap::noise(graph_size, data32f);
    Image diamonds = source.image();
    for (int level = 0; level < 40; ++level) {
        diamonds = blend(diamonds, diamonds);
    }
    EXPECT_TRUE(matches(render(diamonds, data32f), reference::decode(source)));
}

TEST_P(Graphs, TakesMoreSourcesThanOneKernelCanRead) {
    std::deque<Bitmap> sources{Bitmap::noise(graph_size, data32f)};
    Image graph = sources[0].image();
    Picture expected = reference::decode(sources[0]);
    for (unsigned seed = 2; seed <= 40; ++seed) {
        const Bitmap& next = sources.emplace_back(Bitmap::noise(graph_size, data32f, seed));
        graph = blend(graph, next.image());
        expected = blend(expected, reference::decode(next));
    }
    EXPECT_TRUE(matches(render(graph, data32f), expected));
}

TEST_P(Graphs, HelpersAndGlobalsOfFusedFiltersDoNotClash) {
    const Filter multiply = Filter::from_source(R"(
        uniform float amount = 2.0;
        float state = amount + 1.0;
        struct Pair { float first, second; };
        vec4 helper(vec4 c) { Pair pair = Pair(state++, 0.0); return c * pair.first; }
        vec4 mainColor(vec4 c) { return helper(helper(c)); })");
    const Filter add = Filter::from_source(R"(
        uniform int amount = 7;
        int state = 2 * amount;
        struct Pair { int only; };
        vec4 helper(vec4 c) { return c + float(Pair(state).only); }
        vec4 mainColor(vec4 c) { return helper(c); })");
    const Bitmap source = Bitmap::noise(graph_size, data32f);
    const Image chain = source.image().apply(multiply).apply(add).apply(multiply, {{"amount", 0}});
    const Picture expected = reference::decode(source).map([](Color color) {
        for (double& value : color) {
            value = (value * 3 * 4 + 14) * 1 * 2;
        }
        return color;
    });
    EXPECT_TRUE(matches(render(chain, data32f), expected));
}

TEST_P(Graphs, EachRenderReadsTheCallersCurrentPixels) {
    Bitmap source = Bitmap::noise(graph_size, data32f);
    const Image graph = plus(source.image(), 1);
    render(graph, data32f);
    source.set(3, 4, 0, 42);
    EXPECT_EQ(render(graph, data32f).get(3, 4, 0), 43);
}

TEST_P(Graphs, ResultOnTheDeviceFeedsFurtherGraphs) {
    const Bitmap source = Bitmap::noise(graph_size, rgba8);
    const Image blurred = source.image().apply("blur");
    const Bitmap once = render(blurred, rgba8);
    const Bitmap twice = render(once.image().apply("blur"), rgba8);
    for (const std::int64_t first_edge : {0, 13}) {
        const Image kept =
            blurred.render_to_device(rgba8, on_device({.max_tile_edge = first_edge}));
        kept.wait();
        for (const std::int64_t edge : {0, 17}) {
            SCOPED_TRACE(testing::Message() << "tiles of " << first_edge << ", then " << edge);
            EXPECT_TRUE(same_bytes(render(kept, rgba8, {.max_tile_edge = edge}), once));
            const Image again =
                kept.apply("blur").render_to_device(rgba8, on_device({.max_tile_edge = edge}));
            EXPECT_TRUE(same_bytes(render(again, rgba8), twice));
        }
    }
}

TEST_P(Graphs, ResultOnTheDeviceNeedsItsSourceNoLonger) {
    Bitmap source = Bitmap::noise({300, 200}, data32f);
    const Picture expected = plus(reference::decode(source), 1);
    const Image kept = plus(source.image(), 1).render_to_device(data32f, on_device());
    source = Bitmap({1, 1}, data32f);
    EXPECT_TRUE(matches(render(kept, data32f), expected));
}

TEST_P(Graphs, RenderGoesToTheDeviceThatHoldsItsInput) {
    const ScopedVariable no_selection("POLYGLAZE_DEVICE", "");
    Bitmap pixels = Bitmap::noise(graph_size, data32f);
    const Image kept = pixels.image().render_to_device(data32f, on_device());
    RenderReport placement;
    plus(kept, 1).render(pixels.view(), {.report = &placement});
    EXPECT_EQ(placement.devices, std::vector{GetParam()});
}

TEST_P(Graphs, ResultsMoveBetweenDevicesOfAnyApi) {
    const Bitmap source = Bitmap::noise(graph_size, {SampleType::u16, 3});
    const RenderOptions elsewhere{.devices = {Device::find("auto")}};
    const Image there = source.image().render_to_device(source.format(), elsewhere);
    const Image here = there.render_to_device(source.format(), on_device());
    Bitmap result(graph_size, source.format());
    here.render(result.view(), elsewhere);
    EXPECT_TRUE(same_bytes(result, source));
}

TEST_P(Graphs, AReleasedDeviceWorksAgainAndWhatItHeldIsAnError) {
    const Bitmap source = Bitmap::noise(graph_size, data32f);
    const Picture expected = plus(reference::decode(source), 1);
    for (int round = 0; round < 3; ++round) {
        const Image kept = plus(source.image(), 1).render_to_device(data32f, on_device());
        GetParam().release();
        EXPECT_TRUE(raises([&] { render(kept, data32f); }, {ErrorCode::device_lost}, {"released"}));
        EXPECT_TRUE(matches(render(plus(source.image(), 1), data32f), expected));
    }
}

TEST_P(Graphs, ADeviceIsNotReleasedInTheMiddleOfARender) {
    const Bitmap source = Bitmap::noise(graph_size, data32f);
    const auto try_release = [](double) {
        EXPECT_TRUE(
            raises([] { GetParam().release(); }, {ErrorCode::invalid_argument}, {"render"}));
    };
    EXPECT_TRUE(same_bytes(
        render(source.image(), data32f, {.max_tile_edge = 20, .progress = try_release}), source));
}

TEST_P(Graphs, OneThreadConsumesWhatAnotherProduces) {
    constexpr int pairs = 4;
    constexpr int rounds = 500;
    static constexpr Size size{24, 16};
    const auto run_pair = [](unsigned seed) {
        const Bitmap source = Bitmap::noise(size, data32f, seed);
        const Picture values = reference::decode(source);
        std::vector<std::promise<Image>> handovers(rounds);
        std::vector<std::future<Image>> arrivals(rounds);
        std::ranges::transform(handovers, arrivals.begin(), &std::promise<Image>::get_future);

        // The producer owns the promises, so that its failure breaks them and ends the wait.
        const auto produce = [&source](std::vector<std::promise<Image>> promises) {
            for (int round = 0; round < rounds; ++round) {
                const Image graph = plus(source.image(), round);
                promises[round].set_value(graph.render_to_device(data32f, on_device()));
            }
        };
        auto producer = std::async(std::launch::async, produce, std::move(handovers));
        for (int round = 0; round < rounds; ++round) {
            Bitmap result(size, data32f);
            plus(arrivals[round].get(), -2 * round).render(result.view(), on_device());
            ASSERT_TRUE(matches(result, plus(values, -round))) << "in round " << round;
        }
        producer.get();
    };
    std::array<std::future<void>, pairs> consumers;
    for (unsigned pair = 0; pair < pairs; ++pair) {
        consumers.at(pair) = std::async(std::launch::async, run_pair, pair);
    }
    for (std::future<void>& consumer : consumers) {
        consumer.get();
    }
}

}  // namespace
}  // namespace polyglaze::test
