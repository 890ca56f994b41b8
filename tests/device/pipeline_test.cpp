// Prepared pipelines. Every result is compared with an ordinary render of the same pixels and
// values, which the other suites compare with references.

#include <cmath>

#include "common/allocation_counter.hpp"
#include "harness.hpp"

namespace polyglaze::test {
namespace {

constexpr Size frame{67, 45};

/// After so many runs, all pools of the runtime have what a run takes from them.
constexpr int warming_runs = 8;

template <class Sigma, class Stops>
Image sharpened(const Image& source, const Sigma& sigma, const Stops& stops) {
    return source.apply("unsharp", {{"sigma", sigma}}).apply("exposure", {{"stops", stops}});
}

std::vector<double> turn_by(double angle) {
    return {std::cos(angle), std::sin(angle), -std::sin(angle), std::cos(angle), 9 * angle, -3};
}

class Prepared : public DeviceTest {
protected:
    static Bitmap run(Pipeline& pipeline, const PixelFormat& format = rgba8) {
        Bitmap result({static_cast<int>(pipeline.width()), static_cast<int>(pipeline.height())},
                      format);
        pipeline.run(result.view());
        return result;
    }

    /// Counts the allocations of `step(0)` to `step(9)`, once the pipeline has run a few times.
    template <class Step>
    static std::size_t allocations_when_warm(const Step& step) {
        for (int index = 0; index < warming_runs; ++index) {
            step(index);
        }
        return allocations_during([&] {
            for (int index = 0; index < 10; ++index) {
                step(index);
            }
        });
    }

    std::array<Bitmap, 2> sources{Bitmap::noise(frame, rgba8, 1), Bitmap::noise(frame, rgba8, 2)};
    Image input = Image::placeholder(frame.width, frame.height, rgba8);
    Variable sigma = Variable(2.0);
    Variable stops = Variable(0.25);
    Pipeline pipeline = Pipeline(sharpened(input, sigma, stops), on_device());
};
POLYGLAZE_DEVICE_SUITE(Prepared);

TEST_P(Prepared, NewPixelsAndValuesGiveTheBytesOfAnOrdinaryRender) {
    // These cross the classes of reach, and the point at which the blur has other stages.
    const std::array sigmas{2.0, 1.1, 2.6, 0.0, 12.0, 13.0, 30.0, 2.0};
    for (std::size_t index = 0; index < sigmas.size(); ++index) {
        Bitmap& source = sources.at(index % 2);
        const double exposure = 0.1 * static_cast<double>(index);
        pipeline.set(input, source.view());
        pipeline.set(sigma, sigmas[index]);
        pipeline.set(stops, exposure);
        const Bitmap expected = render(sharpened(source.image(), sigmas[index], exposure), rgba8);
        EXPECT_TRUE(same_bytes(run(pipeline), expected)) << "sigma " << sigmas[index];
    }
}

TEST_P(Prepared, ARunFromHostToHostAllocatesNothing) {
    Bitmap result(frame, rgba8);
    EXPECT_EQ(0U, allocations_when_warm([&](int index) {
                  pipeline.set(input, sources.at(index % 2).view());
                  pipeline.set(sigma, 1.5 + 0.1 * index);
                  pipeline.run(result.view());
              }));
    EXPECT_TRUE(same_bytes(result, render(sharpened(sources[1].image(), 2.4, 0.25), rgba8)));
}

TEST_P(Prepared, ARunOnTheDeviceAllocatesNothing) {
    const std::array on_card{sources[0].image().render_to_device(rgba8, on_device()),
                             sources[1].image().render_to_device(rgba8, on_device())};
    Image result = on_card[0];
    EXPECT_EQ(0U, allocations_when_warm([&](int index) {
                  pipeline.set(input, on_card.at(index % 2));
                  pipeline.set(sigma, 1.5 + 0.1 * index);
                  result = pipeline.run_to_device(rgba8);
                  result.wait();
              }));
    EXPECT_TRUE(same_bytes(render(result, rgba8), render(sharpened(on_card[1], 2.4, 0.25), rgba8)));
}

TEST_P(Prepared, AResultOnTheDeviceNeverChangesWhileItIsHeld) {
    pipeline.set(input, sources[0].view());
    std::vector<Image> results;
    for (int index = 0; index < 7; ++index) {
        pipeline.set(stops, 0.2 * index);
        const Image result = pipeline.run_to_device(rgba8);
        results.push_back(index % 2 == 0 ? result : result.apply("exposure", {{"stops", 0}}));
    }
    for (int index = 0; index < 7; ++index) {
        const Bitmap expected = render(sharpened(sources[0].image(), 2.0, 0.2 * index), rgba8);
        EXPECT_TRUE(same_bytes(render(results[index], rgba8), expected)) << index;
    }
}

TEST_P(Prepared, AResultCanBeTheNextInput) {
    Image fed_back = sources[0].image().render_to_device(rgba8, on_device());
    Image expected = fed_back;
    for (int index = 0; index < 4; ++index) {
        pipeline.set(input, fed_back);
        fed_back = pipeline.run_to_device(rgba8);
        expected = sharpened(expected, 2.0, 0.25).render_to_device(rgba8, on_device());
    }
    EXPECT_TRUE(same_bytes(render(fed_back, rgba8), render(expected, rgba8)));
}

TEST_P(Prepared, AMapMovesWithoutAllocating) {
    const Variable matrix(turn_by(0.1));
    Pipeline moving(input.apply("affine", {{"matrix", matrix}}), on_device());
    moving.set(input, sources[0].view());
    std::vector<std::vector<double>> turns;
    std::vector<Bitmap> results;
    for (int index = 0; index < 10; ++index) {
        turns.push_back(turn_by(0.3 * index));
        results.emplace_back(frame, rgba8);
    }
    EXPECT_EQ(0U, allocations_when_warm([&](int index) {
                  moving.set(matrix, turns[index]);
                  moving.run(results[index].view());
              }));
    for (std::size_t index = 0; index < turns.size(); ++index) {
        const Image expected = sources[0].image().apply("affine", {{"matrix", turns[index]}});
        EXPECT_TRUE(same_bytes(results[index], render(expected, rgba8))) << index;
    }
}

TEST_P(Prepared, DerivedUniformsAndArraysFollowTheVariables) {
    const Filter filter = Filter::from_source(R"(
        uniform float weights[5];
        uniform bool flips = false;
        uniform int reach = 1;
        uniform float total;
        float sum() { float s = 0.0; for (int i = 0; i <= reach; ++i) s += weights[i]; return s; }
        #pragma derive(total = flips ? -sum() : sum())
        #pragma input(src, reach, 0)
        vec4 mainPixel(ivec2 p) {
            vec4 color = vec4(0);
            for (int i = 0; i <= reach; ++i) color += weights[i] * src(p + ivec2(i, 0));
            return flips ? 1.0 + color / total : color / total;
        })");
    const Variable weights(std::vector<double>{1, 1, 1, 1, 1});
    const Variable flips(0.0);
    const Variable reach(3.0);
    Pipeline weighted(
        input.apply(filter, {{"weights", weights}, {"flips", flips}, {"reach", reach}}),
        on_device());
    weighted.set(input, sources[0].view());
    for (int index = 0; index < 4; ++index) {
        const std::vector<double> numbers{1, 2.0 + index, 3, 0.5 * index, 2};
        weighted.set(weights, numbers);
        weighted.set(flips, index % 2);
        weighted.set(reach, index < 2 ? 3 : 4);
        const Image expected = sources[0].image().apply(
            filter, {{"weights", numbers}, {"flips", index % 2}, {"reach", index < 2 ? 3 : 4}});
        EXPECT_TRUE(same_bytes(run(weighted), render(expected, rgba8))) << index;
    }
}

TEST_P(Prepared, SizesAndChoicesMayChange) {
    const Variable scale(1.5);
    const Variable method(std::string("linear"));
    Pipeline resized(input.apply("resize", {{"scale", scale}, {"method", method}}), on_device());
    Bitmap larger = Bitmap::noise({90, 31}, rgba8);
    const auto expect = [&](Bitmap& source, double factor, const std::string& name) {
        resized.set(input, source.view());
        resized.set(scale, factor);
        resized.set(method, name);
        const Image expected =
            source.image().apply("resize", {{"scale", factor}, {"method", name}});
        EXPECT_TRUE(same_bytes(run(resized), render(expected, rgba8))) << factor << " " << name;
    };
    expect(sources[0], 1.5, "linear");
    expect(sources[0], 1.7, "linear");
    expect(larger, 1.7, "linear");
    expect(larger, 1.7, "nearest");
}

TEST_P(Prepared, AnyLayoutOfMemoryWorks) {
    const std::int64_t row = 4L * frame.width;
    const std::array<Strides, 5> layouts{{{},
                                          {.row = row + 12},
                                          {.row = -row},
                                          {.row = 2 * row, .pixel = 5},
                                          planar(frame.width, frame.height, SampleType::u8)}};
    Pipeline exposed(input.apply("exposure", {{"stops", stops}}), on_device());
    for (std::size_t index = 0; index < layouts.size(); ++index) {
        Bitmap source = Bitmap::noise(frame, rgba8, 3, layouts[index]);
        Bitmap result(frame, rgba8, layouts[(index + 1) % layouts.size()]);
        Bitmap expected = result;
        exposed.set(input, source.view());
        exposed.run(result.view());
        render_into(source.image().apply("exposure", {{"stops", 0.25}}), expected.view());
        EXPECT_TRUE(same_bytes(result, expected)) << index;
    }
}

TEST_P(Prepared, TheDestinationMayBeTheSource) {
    const Bitmap expected = render(sharpened(sources[0].image(), 2.0, 0.25), rgba8);
    pipeline.set(input, sources[0].view());
    pipeline.run(sources[0].view());
    EXPECT_TRUE(same_bytes(sources[0], expected));
}

TEST_P(Prepared, TilesAndSeveralPassesGiveTheSameBytes) {
    Pipeline tiled(sharpened(input, sigma, stops), on_device({.max_tile_edge = 24}));
    tiled.set(sigma, 15);
    const Image on_card = sources[0].image().render_to_device(rgba8, on_device());
    const Bitmap expected = render(sharpened(on_card, 15.0, 0.25), rgba8);
    tiled.set(input, on_card);
    EXPECT_TRUE(same_bytes(render(tiled.run_to_device(rgba8), rgba8), expected));
    tiled.set(input, sources[0].view());
    EXPECT_TRUE(same_bytes(run(tiled), expected));
}

TEST_P(Prepared, AnIntermediateMayServeBothAReductionAndTheResult) {
    const auto graph = [](const Image& source) {
        const auto turned = [](const Image& image) {
            return image.apply("rotate", {{"angle", 10}, {"expand", false}});
        };
        const Image shared = source.apply("box");
        const Image mean = turned(turned(turned(shared))).apply("box").apply("reduce");
        return shared.apply("arithmetic", {{"other", mean}, {"scale", 0.5}});
    };
    Pipeline twice(graph(input), on_device());
    twice.set(input, sources[0].view());
    EXPECT_TRUE(same_bytes(run(twice), render(graph(sources[0].image()), rgba8)));
}

TEST_P(Prepared, AWindowMovesOverALargerImageWithoutAllocating) {
    const Bitmap pixels = Bitmap::noise({400, 300}, rgba8);
    const Image large = pixels.image().render_to_device(rgba8, on_device());
    const auto window = [&](const auto& x) {
        return large.apply("blur").apply("crop", {{"x", x}, {"width", 30}, {"height", 20}});
    };
    const Variable left(0.0);
    Pipeline panning(window(left), on_device());
    std::vector<Bitmap> results(10, Bitmap({30, 20}, rgba8));
    EXPECT_EQ(0U, allocations_when_warm([&](int index) {
                  panning.set(left, 1 + 41 * index);
                  panning.run(results[index].view());
              }));
    for (int index = 0; index < 10; ++index) {
        EXPECT_TRUE(same_bytes(results[index], render(window(1 + 41 * index), rgba8))) << index;
    }
}

TEST_P(Prepared, FurtherInputsMayBePlaceholdersOrFixed) {
    const Filter mean = Filter::from_source(
        "vec4 mainColor(vec4 a, vec4 b, vec4 c) { return (a + 2.0 * b + c) / 4.0; }");
    const Image second = Image::placeholder(frame.width, frame.height, rgba8);
    Bitmap fixed = Bitmap::noise(frame, rgba8, 7);
    Pipeline mixed(input.apply(mean, {{"b", second}, {"c", fixed.image()}}), on_device());
    const Image first = sources[0].image();
    mixed.set(input, first);
    for (const Bitmap& other : sources) {
        // At first both placeholders have the very same image.
        mixed.set(second, &other == sources.data() ? first : other.image());
        fixed.set(3, 4, 0, 1 - fixed.get(3, 4, 0));
        const Image expected = first.apply(mean, {{"b", other.image()}, {"c", fixed.image()}});
        EXPECT_TRUE(same_bytes(run(mixed), render(expected, rgba8)));
    }
}

TEST_P(Prepared, PixelsTakeThePlaceholdersEncoding) {
    PixelFormat linear = rgba8;
    linear.encoding = {Curve::linear};
    const Image tagged = Image::placeholder(frame.width, frame.height, linear);
    Pipeline converting(tagged, on_device());
    converting.set(tagged, sources[0].view());
    ConstImageView view = sources[0].view();
    view.format = linear;
    EXPECT_TRUE(same_bytes(run(converting), render(Image(view), rgba8)));
}

TEST_P(Prepared, PreparingARangeLeavesNothingToPlanOrBuild) {
    RenderReport done;
    const Variable ranged = Variable::in_range(2, 0, 50);
    Pipeline slider(sharpened(input, ranged, stops), on_device({.report = &done}));
    GetParam().release();
    slider.prepare_async(rgba8).get();
    slider.set(input, sources[0].view());
    for (const double value : {0.0, 0.17, 0.7, 1.5, 2.7, 5.1, 10.6, 10.7, 13.3, 29.9, 50.0}) {
        slider.set(ranged, value);
        run(slider);
        ASSERT_EQ(done.devices, std::vector{GetParam()});
        EXPECT_EQ(done.plans_made + done.programs_compiled, 0U) << "sigma " << value;
    }
}

TEST_P(Prepared, PreparingForeseesAnExactCopyOfLargeIntegers) {
    const PixelFormat counts{SampleType::i32, 1};
    const std::array<std::int32_t, 2> row{1, 2'000'000'001};
    std::array<std::int32_t, 2> flipped{};
    RenderReport done;
    const Image integers = Image::placeholder(2, 1, counts);
    Pipeline flipping(integers.apply("flip"), on_device({.report = &done}));
    GetParam().release();
    flipping.prepare(counts);
    flipping.set(integers, ConstImageView{row.data(), 2, 1, counts});
    flipping.run({flipped.data(), 2, 1, counts});
    EXPECT_EQ(flipped, (std::array{row[1], row[0]}));
    EXPECT_EQ(done.plans_made + done.programs_compiled, 0U);
}

TEST_P(Prepared, ItOutlivesAReleaseOfItsDevice) {
    pipeline.set(input, sources[0].view());
    const Bitmap before = run(pipeline);
    GetParam().release();
    EXPECT_TRUE(same_bytes(run(pipeline), before));
}

TEST_P(Prepared, AWrongValueIsRefusedAndHarmsNoLaterRun) {
    pipeline.set(input, sources[0].view());
    const Bitmap before = run(pipeline);
    Bitmap result(frame, rgba8);
    for (const double wrong : {-0.001, 1001.0, std::nan("")}) {
        pipeline.set(sigma, wrong);
        EXPECT_TRUE(raises([&] { pipeline.run(result.view()); }, {ErrorCode::invalid_argument},
                           {"unsharp", "'sigma'"}));
    }
    pipeline.set(sigma, 2);
    EXPECT_TRUE(same_bytes(run(pipeline), before));
}

TEST_P(Prepared, MisuseGetsAClearError) {
    const auto is_refused = [](const auto& call, const std::string& cause) {
        return raises(call, {ErrorCode::invalid_argument}, {cause});
    };
    Bitmap result(frame, rgba8);
    EXPECT_TRUE(is_refused([&] { pipeline.run(result.view()); }, "has not been given pixels"));
    EXPECT_TRUE(is_refused([&] { input.apply("invert").render(result.view()); }, "placeholder"));
    EXPECT_TRUE(is_refused([&] { pipeline.set(Variable(1.0), 2); }, "variable"));
    EXPECT_TRUE(
        is_refused([&] { pipeline.set(sources[0].image(), result.view()); }, "not a placeholder"));
    EXPECT_TRUE(is_refused([&] { pipeline.set(input, sources[0].image().apply("invert")); },
                           "filter's result"));
    EXPECT_TRUE(is_refused([] { Variable::in_range(3, 0, 2); }, "range"));
    pipeline.set(input, sources[0].view());
    Bitmap smaller({5, 5}, rgba8);
    EXPECT_TRUE(is_refused([&] { pipeline.run(smaller.view()); }, "67x45"));
}

TEST_P(Prepared, AStopHoldsUntilItIsReplaced) {
    std::stop_source stop;
    stop.request_stop();
    pipeline.set(input, sources[0].view());
    pipeline.set_stop(stop.get_token());
    EXPECT_TRUE(raises([&] { run(pipeline); }, {ErrorCode::cancelled}, {}));
    EXPECT_TRUE(raises([&] { pipeline.prepare(rgba8); }, {ErrorCode::cancelled}, {}));
    pipeline.set_stop({});
    EXPECT_TRUE(same_bytes(run(pipeline), render(sharpened(sources[0].image(), 2.0, 0.25), rgba8)));
}

TEST(PreparedChain, AVeryLongOneIsFreedWithoutRecursion) {
    const Filter invert = Filter::builtin("invert");
    Image chain = Image::placeholder(4, 4, rgba8);
    for (int index = 0; index < 20'000; ++index) {
        chain = chain.apply(invert);
    }
    EXPECT_EQ(chain.width(), 4);
}

}  // namespace
}  // namespace polyglaze::test
