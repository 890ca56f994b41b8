// `#pragma window`, and the filters that it gives any radius: box, erode, dilate and median. The
// radii lie on both sides of those at which a device changes its algorithm.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/long_loops.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

using Values = std::vector<double>;
using Reduction = std::function<double(Values&)>;

constexpr PixelFormat plain(SampleType type, int channels) {
    return {type, channels, ChannelOrder::rgb, Encoding{.curve = Curve::data}};
}

constexpr PixelFormat floats = plain(SampleType::f32, 1);

double mean_of(Values& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// NaN counts as above every number, but is the result only if there is no number.
Reduction at_share(double share) {
    return [share](Values& values) {
        const auto rank = std::lround(share * static_cast<double>(values.size() - 1));
        std::erase_if(values, [](double value) { return std::isnan(value); });
        if (values.empty()) {
            return std::nan("");
        }
        const auto wanted = values.begin() + std::min(rank, std::ssize(values) - 1);
        std::ranges::nth_element(values, wanted);
        return *wanted;
    };
}

double least_of(Values& values) {
    return std::accumulate(values.begin(), values.end(), std::nan(""),
                           [](double a, double b) { return std::fmin(a, b); });
}

double greatest_of(Values& values) {
    return std::accumulate(values.begin(), values.end(), std::nan(""),
                           [](double a, double b) { return std::fmax(a, b); });
}

Picture windowed(const Picture& source, Size radius, const Reduction& reduce, int channels = 4) {
    Values values;
    return Picture(source.size(), [&](int x, int y) {
        Color color{};
        for (int channel = 0; channel < channels; ++channel) {
            values.clear();
            for (int j = -radius.height; j <= radius.height; ++j) {
                for (int i = -radius.width; i <= radius.width; ++i) {
                    values.push_back(source.at(x + i, y + j)[channel]);
                }
            }
            color[channel] = reduce(values);
        }
        return color;
    });
}

Picture separated(const Picture& source, Size radius, const Reduction& reduce, int channels = 4) {
    const Picture across = windowed(source, {radius.width, 0}, reduce, channels);
    return windowed(across, {0, radius.height}, reduce, channels);
}

/// Noise on a steep slope, so that even long windows differ from their neighbors.
Bitmap sloped(Size size, const PixelFormat& format) {
    Bitmap bitmap = Bitmap::noise(size, format);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            for (int channel = 0; channel < format.channels; ++channel) {
                const double across = static_cast<double>(x) / size.width;
                const double down = static_cast<double>(y) / size.height;
                const double slope = (channel % 2 == 0 ? across : 1 - across) + down;
                bitmap.set(x, y, channel, 0.4 * slope + 0.2 * bitmap.get(x, y, channel));
            }
        }
    }
    return bitmap;
}

/// Compares the stored samples. A NaN must be matched by one.
testing::AssertionResult has_samples(const Bitmap& actual, const Picture& expected,
                                     double tolerance = 0) {
    for (int y = 0; y < actual.size().height; ++y) {
        for (int x = 0; x < actual.size().width; ++x) {
            for (int channel = 0; channel < actual.format().channels; ++channel) {
                const double got = actual.get(x, y, channel);
                const double wanted = expected.at(x, y)[channel];
                const bool is_same = got == wanted || (std::isnan(got) && std::isnan(wanted));
                if (!is_same && !(std::abs(got - wanted) <= tolerance * std::abs(wanted))) {
                    return testing::AssertionFailure()
                           << "channel " << channel << " of (" << x << ", " << y << ") is " << got
                           << ", not " << wanted;
                }
            }
        }
    }
    return testing::AssertionSuccess();
}

Filter window_filter(const std::string& call) {
    return Filter::from_source(
        "uniform int x = 0; uniform int y = 0; uniform int k = 0;\n"
        "#pragma window(result = " +
            call + ")\n",
        "mine");
}

class Windows : public FilterTest {
protected:
    Bitmap filtered(const Bitmap& source, std::string_view filter, int radius) {
        return render_twice(source.image().apply(filter, {{"radius", radius}}), source.format());
    }

    Bitmap filtered(const Bitmap& source, const Filter& filter, Size radius, int rank = 0) {
        const Arguments arguments{{"x", radius.width}, {"y", radius.height}, {"k", rank}};
        return render_twice(source.image().apply(filter, arguments), source.format());
    }
};
POLYGLAZE_DEVICE_SUITE(Windows);

constexpr double float_rounding = 2e-6;

TEST_P(Windows, AMeanHasAnyRadiusAlongEachAxis) {
    const Filter mean = window_filter("mean(src, x, y)");
    const Bitmap source = sloped({75, 53}, floats);
    for (const Size radius :
         {Size{5, 6}, {9, 9}, {12, 16}, {17, 21}, {31, 10}, {32, 33}, {47, 60}, {0, 13}, {14, 0}}) {
        const Picture expected = separated(stored(source), radius, mean_of, 1);
        EXPECT_TRUE(has_samples(filtered(source, mean, radius), expected, float_rounding))
            << radius.width << "x" << radius.height;
    }
}

TEST_P(Windows, TheLongestWindowsGiveTheirMeans) {
    const Filter mean = window_filter("mean(src, x, y)");
    for (const auto& [size, radius] : {std::pair{Size{1150, 3}, Size{257, 300}},
                                       {{3, 1150}, {300, 259}},
                                       {{1, 1}, {1000, 1000}},
                                       {{21, 19}, {1000, 1000}}}) {
        const Bitmap source = sloped(size, floats);
        const Picture expected = separated(stored(source), radius, mean_of, 1);
        EXPECT_TRUE(has_samples(filtered(source, mean, radius), expected, 10 * float_rounding))
            << size.width << "x" << size.height;
    }
}

/// A GPU's work groups overlap by the window's width.
TEST_P(Windows, AMeanIsRightAlongLongRows) {
    const Filter mean = window_filter("mean(src, x, y)");
    const Bitmap source = Bitmap::noise({531, 11}, floats);
    for (const Size radius : {Size{10, 9}, {128, 11}}) {
        const Picture expected = separated(stored(source), radius, mean_of, 1);
        EXPECT_TRUE(has_samples(filtered(source, mean, radius), expected, float_rounding))
            << radius.width;
    }
}

TEST_P(Windows, AMeanKeepsNanAndHugeValuesWithinTheirWindows) {
    Bitmap source = sloped({75, 53}, floats);
    source.set(3, 5, 0, NAN);
    source.set(70, 50, 0, 1e30);
    for (const int radius : {10, 19, 33}) {
        const Picture expected = separated(stored(source), {radius, radius}, mean_of, 1);
        EXPECT_TRUE(has_samples(filtered(source, "box", radius), expected, float_rounding))
            << radius;
    }
}

TEST_P(Windows, AWideBoxWeighsColorByAlpha) {
    const Bitmap source = sloped({61, 37}, rgba8);
    const Picture weighted = reference::decode(source).map(times_alpha);
    for (const int radius : {11, 18}) {
        const Picture expected = separated(weighted, {radius, radius}, mean_of).map(over_alpha);
        EXPECT_TRUE(matches(filtered(source, "box", radius), expected)) << radius;
    }
}

TEST_P(Windows, WideMinimaAndMaximaAreExact) {
    const Bitmap bytes = sloped({83, 71}, plain(SampleType::u8, 3));
    const Bitmap words = sloped({83, 71}, plain(SampleType::u16, 1));
    for (const int radius : {5, 20, 35}) {
        const Size square{radius, radius};
        EXPECT_TRUE(has_samples(filtered(bytes, "erode", radius),
                                separated(stored(bytes), square, least_of, 3)))
            << radius;
        EXPECT_TRUE(has_samples(filtered(words, "dilate", radius),
                                separated(stored(words), square, greatest_of, 1)))
            << radius;
    }
}

/// A GPU may compare the products of bytes and their alpha as integers.
TEST_P(Windows, AWideMinimumWeighsColorByAlpha) {
    const Bitmap source = sloped({61, 37}, rgba8);
    const Picture weighted = stored(source).map(times_alpha);
    const Picture expected = separated(weighted, {12, 12}, least_of).map(over_alpha);
    EXPECT_TRUE(matches(filtered(source, "erode", 12), to_linear(expected)));
}

TEST_P(Windows, AMedianOfIntegersIsExact) {
    for (const PixelFormat& format : {plain(SampleType::u8, 1), plain(SampleType::u16, 1)}) {
        for (const auto& [size, radius] : {std::pair{Size{85, 83}, 3}, {{21, 27}, 12}}) {
            const Bitmap source = sloped(size, format);
            const Picture expected = windowed(stored(source), {radius, radius}, at_share(0.5), 1);
            EXPECT_TRUE(has_samples(filtered(source, "median", radius), expected)) << radius;
        }
    }
}

/// Most of the image is opaque, where a device may rank bytes.
TEST_P(Windows, AMedianWeighsColorByAlpha) {
    Bitmap source = sloped({90, 11}, rgba8);
    for (int y = 0; y < source.size().height; ++y) {
        for (int x = 0; x < 72; ++x) {
            source.set(x, y, 3, 1);
        }
    }
    const Picture weighted = stored(source).map(times_alpha);
    for (const int radius : {3, 4}) {
        const Picture expected =
            windowed(weighted, {radius, radius}, at_share(0.5)).map(over_alpha);
        EXPECT_TRUE(matches(filtered(source, "median", radius), to_linear(expected))) << radius;
    }
}

/// The windows fill the words of a GPU's bit planes in different ways. The high bits of one
/// channel are the same everywhere.
TEST_P(Windows, AShortRankIsExactInEachChannel) {
    Bitmap source = Bitmap::noise({67, 19}, plain(SampleType::u8, 3));
    for (int y = 0; y < source.size().height; ++y) {
        for (int x = 0; x < source.size().width; ++x) {
            source.set(x, y, 1, (176 + (x * y) % 16) / 255.0);
        }
    }
    const Filter rank = window_filter("rank(src, x, y, k)");
    for (const Size radius : {Size{6, 7}, {0, 15}}) {
        const int last = (2 * radius.width + 1) * (2 * radius.height + 1) - 1;
        const Picture expected = windowed(stored(source), radius, at_share(0.8), 3);
        const auto k = static_cast<int>(std::lround(0.8 * last));
        EXPECT_TRUE(has_samples(filtered(source, rank, radius, k), expected)) << radius.width;
    }
}

/// In noise, neighbors' results share few digits. The rows are longer than a GPU's longest run.
TEST_P(Windows, ARankOfNoiseIsExactAlongLongRows) {
    const Bitmap source = Bitmap::noise({531, 3}, plain(SampleType::u16, 1));
    const Filter rank = window_filter("rank(src, x, y, k)");
    for (const Size radius : {Size{40, 0}, {300, 1}}) {
        const int last = (2 * radius.width + 1) * (2 * radius.height + 1) - 1;
        const Picture expected = windowed(stored(source), radius, at_share(0.25), 1);
        const auto k = static_cast<int>(std::lround(0.25 * last));
        EXPECT_TRUE(has_samples(filtered(source, rank, radius, k), expected)) << radius.width;
    }
}

TEST_P(Windows, ARankOfFloatsIsExactAndPrefersNumbersToNan) {
    Bitmap source = sloped({45, 21}, floats);
    for (int y = 0; y < source.size().height; ++y) {
        for (int x = 0; x < source.size().width; ++x) {
            const bool is_missing = x < 18 || (x + 3 * y) % 17 == 0;
            source.set(x, y, 0, is_missing ? NAN : 100 * source.get(x, y, 0) - 60);
        }
    }
    const Filter rank = window_filter("rank(src, x, y, k)");
    // Both windows have 99 pixels.
    for (const Size radius : {Size{5, 4}, {16, 1}}) {
        for (const int k : {0, 30, 98}) {
            const Picture expected = windowed(stored(source), radius, at_share(k / 98.0), 1);
            EXPECT_TRUE(has_samples(filtered(source, rank, radius, k), expected))
                << "radius " << radius.width << ", rank " << k;
        }
    }
}

/// A bisection that took one round for each value would outlast the loops that llvmpipe allows.
TEST_P(Windows, AnInfinityDoesNotUpsetAMedian) {
    Bitmap source = sloped({23, 21}, floats);
    source.set(11, 10, 0, HUGE_VAL);
    source.set(3, 4, 0, -HUGE_VAL);
    const Picture expected = windowed(stored(source), {10, 10}, at_share(0.5), 1);
    EXPECT_TRUE(has_samples(filtered(source, "median", 10), expected));
}

TEST_P(Windows, AMedianTakesFloatsOfAnyMagnitude) {
    Bitmap source = Bitmap::noise({25, 25}, floats);
    for (int y = 0; y < source.size().height; ++y) {
        for (int x = 0; x < source.size().width; ++x) {
            source.set(x, y, 0, (x < 5 ? -1 : 1) * std::exp2(200 * source.get(x, y, 0) - 100));
        }
    }
    const Picture expected = windowed(stored(source), {20, 20}, at_share(0.5), 1);
    EXPECT_TRUE(has_samples(filtered(source, "median", 20), expected));
}

TEST_P(Windows, AMedianOfSignedIntegersIsExact) {
    const PixelFormat format{SampleType::i16, 1};
    const std::vector<std::int16_t> source{-32768, 32767, -3, 700, -700, 5, 32767, -1, 0};
    std::vector<std::int16_t> result(source.size());
    render_into(Image({source.data(), 9, 1, format}).apply("median", {{"radius", 3}}),
                {result.data(), 9, 1, format});
    EXPECT_EQ(result, (std::vector<std::int16_t>{-32768, -700, -3, 5, 5, 0, 0, 0, 0}));
}

/// Its pixels are more than 16 bits can count.
TEST_P(Windows, AHugeMedianIsRightOrAnError) {
    const Bitmap source = sloped({3, 2}, plain(SampleType::u8, 1));
    const Picture expected = windowed(stored(source), {128, 128}, at_share(0.5), 1);
    expect_right_or_cut_short(
        GetParam(), [&] { EXPECT_TRUE(has_samples(filtered(source, "median", 128), expected)); });
}

TEST_P(Windows, StagesBeforeAndAfterThemGiveTheBytesOfTheUnfusedPlan) {
    const Filter contrast = Filter::from_source(R"(
        #pragma stage(shifted)
        #pragma input(src, 1)
        vec4 mainPixel(ivec2 p) { return src(p + 1); }

        #pragma stage(scaled)
        #pragma window(low = min(src, 19, 20))
        #pragma window(high = max(shifted, 2, 21))
        vec4 mainColor(vec4 src, vec4 low, vec4 high) { return src * high - low; })");
    const Bitmap source = sloped({39, 35}, floats);
    const Picture values = stored(source);
    const Picture shifted(source.size(), [&](int x, int y) { return values.at(x + 1, y + 1); });
    const Picture expected =
        values.combine(separated(shifted, {2, 21}, greatest_of, 1), std::multiplies())
            .combine(separated(values, {19, 20}, least_of, 1), std::minus());
    const Image image = source.image().apply(contrast);
    const Bitmap result = render_twice(image, floats);
    EXPECT_TRUE(has_samples(result, expected, 1e-2));
    EXPECT_TRUE(same_bytes(render(image, floats, {.fuse = false}), result));
}

/// A CPU computes whole vectors. The loop would never end for a lane that had 0 instead of a pixel.
TEST_P(Windows, AStageAfterOneSeesOnlyRealPixels) {
    for (const std::string call : {"min(src, 100, 9)", "rank(src, 5, 5, 3)"}) {
        const Filter doubled = Filter::from_source("#pragma window(near = " + call + R"()
            vec4 mainColor(vec4 near) {
                float value = near.r;
                while (value < 1.0) { value *= 2.0; }
                return vec4(value);
            })");
        for (const int width : {21, 66, 129}) {
            const std::vector<float> source(2 * static_cast<std::size_t>(width), 0.375F);
            std::vector<float> result(source.size());
            render_into(Image({source.data(), width, 2, floats}).apply(doubled),
                        {result.data(), width, 2, floats});
            EXPECT_EQ(result, std::vector(source.size(), 1.5F)) << call << ", " << width;
        }
    }
}

TEST_P(Windows, APipelineFollowsARadiusThroughEveryAlgorithm) {
    const Bitmap source = sloped({75, 53}, floats);
    const Variable radius(9.0);
    Pipeline pipeline(source.image().apply("box", {{"radius", radius}}), on_device());
    for (const int value : {9, 14, 33, 41, 0, 20, 16}) {
        pipeline.set(radius, value);
        Bitmap result(source.size(), floats);
        pipeline.run(result.view());
        EXPECT_TRUE(same_bytes(result, filtered(source, "box", value))) << value;
    }
}

TEST(WrongWindows, AreRefusedWithTheirLine) {
    for (const char* call : {"sum(src, x, y)", "mean(src, x)", "rank(src, x, y)", "mean"}) {
        EXPECT_TRUE(raises([&] { window_filter(call); }, {ErrorCode::invalid_filter},
                           {"mine:2", "window(NAME = mean(IMAGE, X, Y))"}))
            << call;
    }
    EXPECT_TRUE(raises([] { window_filter("min(src, x, z)"); }, {ErrorCode::invalid_filter},
                       {"mine:2", "'z'"}));

    const Bitmap source = Bitmap::noise({4, 4}, floats);
    const Filter rank = window_filter("rank(src, x, y, k)");
    const auto refuses = [&](const Arguments& arguments, const std::string& word) {
        return raises([&] { std::ignore = source.image().apply(rank, arguments); },
                      {ErrorCode::invalid_argument}, {"mine:2", word});
    };
    EXPECT_TRUE(refuses({{"x", -1}}, "radius comes to -1"));
    EXPECT_TRUE(refuses({{"y", 1001}}, "from 0 to 1000"));
    EXPECT_TRUE(refuses({{"x", 1}, {"k", 3}}, "rank"));
    EXPECT_TRUE(refuses({{"k", -1}}, "rank"));

    const Filter with_vector = window_filter("mean(src, ivec2(x, y), y)");
    EXPECT_TRUE(raises([&] { std::ignore = source.image().apply(with_vector); },
                       {ErrorCode::invalid_filter}, {"mine:2", "not a vector"}));
}

}  // namespace
}  // namespace polyglaze::test
