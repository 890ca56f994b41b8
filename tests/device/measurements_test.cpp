// Plain data: which images count as that, bands that are not alpha, and the sample types that only
// the host holds.

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using enum SampleType;
using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;

/// One row of samples.
template <class Sample>
Image row_of(const std::vector<Sample>& samples, const PixelFormat& format) {
    return Image({samples.data(), std::ssize(samples) / format.channels, 1, format});
}

PixelFormat data_in(SampleType type, int channels) {
    return {type, channels, ChannelOrder::rgb, Encoding{Curve::data}};
}

class Measurements : public DeviceTest {
protected:
    template <class Sample>
    std::vector<Sample> samples_of(const Image& image, const PixelFormat& format,
                                   const RenderOptions& options = {}) {
        std::vector<Sample> samples(image.width() * image.height() * format.channels);
        render_into(image, {samples.data(), image.width(), image.height(), format}, options);
        return samples;
    }

    template <class Sample>
    std::vector<Sample> samples_of(const Image& image) {
        return samples_of<Sample>(image, image.format());
    }
};
POLYGLAZE_DEVICE_SUITE(Measurements);

TEST(UntaggedSources, CountAsTheirTypeAndChannelsSuggest) {
    const std::array<double, 4> pixel{};
    const auto curve_of = [&](SampleType type, int channels) {
        return Image({pixel.data(), 1, 1, {type, channels}}).format().encoding->curve;
    };
    EXPECT_EQ(curve_of(u8, 1), Curve::srgb);
    EXPECT_EQ(curve_of(u16, 3), Curve::srgb);
    EXPECT_EQ(curve_of(f32, 3), Curve::linear);
    EXPECT_EQ(curve_of(f64, 4), Curve::linear);
    for (const SampleType type : {u16, f16, f32, f64}) {
        EXPECT_EQ(curve_of(type, 1), Curve::data);
    }
    for (const SampleType type : {i8, i16, i32, u32}) {
        EXPECT_EQ(curve_of(type, 3), Curve::data);
    }
}

TEST_P(Measurements, AnUntaggedFurtherInputToPlainDataIsPlainData) {
    const std::vector<std::uint8_t> bright{200, 150, 100, 90};
    const std::vector<std::uint8_t> dark{50, 50, 50, 50};
    const Image difference = row_of(bright, data_in(u8, 4))
                                 .apply("arithmetic", {{"other", row_of(dark, rgba8).apply("flip")},
                                                       {"operation", "subtract"}});
    EXPECT_THAT(samples_of<std::uint8_t>(difference), ElementsAre(150, 100, 50, 40));
}

TEST_P(Measurements, SignedIntegersKeepTheirValuesAndCombineWithUnsignedOnesUnscaled) {
    const std::vector<std::int16_t> scan{-1000, 40, 3000, -32700};
    const std::vector<std::uint16_t> offset{24, 100, 1000, 100};
    const Image difference =
        row_of(scan, {i16, 1})
            .apply("arithmetic", {{"other", row_of(offset, {u16, 1})}, {"operation", "subtract"}});
    EXPECT_THAT(samples_of<std::int16_t>(difference), ElementsAre(-1024, -60, 2000, -32768));
    EXPECT_THAT(samples_of<std::uint16_t>(row_of(scan, {i16, 1}), {u16, 1}),
                ElementsAre(0, 40, 3000, 0));
}

TEST_P(Measurements, ALastBandIsNeverAlpha) {
    const std::vector<float> flow{3, -2, 3, -2, 3, -2, 3, -2};
    const Image smaller = row_of(flow, data_in(f32, 2)).apply("resize", {{"scale", 0.5}});
    EXPECT_THAT(samples_of<float>(smaller, {f32, 2}),
                ElementsAre(FloatNear(3, 1e-4), FloatNear(-2, 1e-4), FloatNear(3, 1e-4),
                            FloatNear(-2, 1e-4)));

    const std::vector<float> bands(16, 500);
    const Image negated =
        row_of(bands, data_in(f32, 4)).apply("convolve", {{"across", {0, -1, 0}}});
    EXPECT_THAT(samples_of<float>(negated), Each(FloatNear(-500, 1e-2)));
}

TEST_P(Measurements, ColorBesideABandIsNotWeightedByIt) {
    const std::vector<std::uint8_t> infrared{200, 100, 50, 0, 200, 100, 50, 0};
    const Image image =
        row_of(infrared, {u8, 4, ChannelOrder::rgb, Encoding{.alpha = Alpha::none}});
    EXPECT_EQ(samples_of<std::uint8_t>(image.apply("blur", {{"sigma", 1}}), rgba8), infrared);

    const PixelFormat with_alpha{u8, 4, ChannelOrder::rgb, Encoding{}};
    EXPECT_THAT(samples_of<std::uint8_t>(image, with_alpha),
                ElementsAre(200, 100, 50, 255, 200, 100, 50, 255));
}

TEST(PlainData, GetsAlphaOnlyWhenAskedFor) {
    const std::vector<float> depth(4);
    const Image image = row_of(depth, {f32, 1});
    EXPECT_EQ(image.apply("rotate", {{"angle", 30}}).format().channels, 1);
    const PixelFormat masked = image.apply("mask", {{"mask", image}}).format();
    EXPECT_EQ(masked.channels, 2);
    EXPECT_EQ(masked.encoding->alpha, Alpha::straight);
}

TEST_P(Measurements, MovedLabelsAndDoublesStayExact) {
    const std::vector<std::uint32_t> labels{4'000'000'001, 16'777'217, 3, 4'294'967'295};
    const Image mirrored = row_of(labels, {u32, 1}).apply("flip");
    EXPECT_THAT(samples_of<std::uint32_t>(mirrored),
                ElementsAre(4'294'967'295, 3, 16'777'217, 4'000'000'001));
    EXPECT_THAT(samples_of<double>(mirrored, {f64, 1}),
                ElementsAre(4'294'967'295, 3, 16'777'217, 4'000'000'001));

    std::vector<double> values{0.1, 1e300, -1e-300, 1 + 1e-15};
    const Image flipped = row_of(values, {f64, 2}).apply("flip");
    EXPECT_EQ(flipped.format().type, f64);
    render_into(flipped, {values.data(), 2, 1, {f64, 2}});
    EXPECT_THAT(values, ElementsAre(-1e-300, 1 + 1e-15, 0.1, 1e300));

    const Image bands = row_of(values, data_in(f64, 4));
    EXPECT_THAT(samples_of<double>(bands, {f64, 3, ChannelOrder::bgr}),
                ElementsAre(0.1, 1 + 1e-15, -1e-300));
}

TEST_P(Measurements, StatisticsOfLabelsAreExact) {
    const std::vector<std::int32_t> labels{1'073'741'827, -1'073'741'825};
    const ChannelStatistics found =
        row_of(labels, {i32, 1}).statistics({i32, 1}, 1, on_device())[0];
    EXPECT_EQ(found.minimum, labels[1]);
    EXPECT_EQ(found.maximum, labels[0]);
    EXPECT_EQ(found.mean, 1);
}

TEST_P(Measurements, AWindowOnWholeNumbersGivesFractions) {
    const std::vector<std::int16_t> scan{-1000, -60, 3000};
    const Image window = row_of(scan, {i16, 1}).apply("levels", {{"black", -160}, {"white", 240}});
    EXPECT_EQ(window.format().type, f32);
    EXPECT_THAT(samples_of<std::uint8_t>(window, grey8), ElementsAre(0, 64, 255));
}

TEST_P(Measurements, StreamedLabelsStayExactToo) {
    constexpr std::int64_t width = 700;
    constexpr std::int64_t height = 900;
    constexpr std::int32_t first = 2'000'000'001;
    const auto supply = [&](const Region& rows, const ImageView& view) {
        auto* const labels = static_cast<std::int32_t*>(view.data);
        std::iota(labels, labels + rows.width * rows.height, first + rows.y * width);
    };
    std::int64_t right = 0;
    const auto check = [&](const Region& rows, const ConstImageView& view) {
        const auto* const labels = static_cast<const std::int32_t*>(view.data);
        for (std::int64_t index = 0; index < rows.width * rows.height; ++index) {
            const std::int64_t row = rows.y + index / width;
            right += labels[index] == first + row * width + (width - 1 - index % width) ? 1 : 0;
        }
    };
    const Image mirrored = Image::from_callback(width, height, {i32, 1}, supply).apply("flip");
    mirrored.render_to_callback({i32, 1}, check, on_device());
    EXPECT_EQ(right, width * height);
}

TEST(Doubles, BecomeFloatsOnceAFilterHasComputedWithThem) {
    const std::vector<double> values(8);
    const Image image = row_of(values, {f64, 1});
    EXPECT_EQ(image.apply("crop", {{"x", 1}}).format().type, f64);
    EXPECT_EQ(image.apply("rotate").format().type, f64);
    EXPECT_EQ(image.apply("pad", {{"margin", 1}}).format().type, f64);
    EXPECT_EQ(image.apply("resize", {{"scale", 2}, {"method", "nearest"}}).format().type, f64);
    EXPECT_EQ(image.apply("resize", {{"scale", 2}}).format().type, f32);
    const Filter swap = Filter::from_source(
        "#pragma space(any)\nvec4 mainColor(vec4 src) { return src.bgra; }", "swap");
    EXPECT_EQ(image.apply(swap).format().type, f32);
}

TEST_P(Measurements, WhatFloatsCannotHoldIsRefusedUnlessFloatsAreAskedFor) {
    const auto doubled = [](const Image& image) { return image.apply("exposure", {{"stops", 1}}); };
    const std::vector<std::int32_t> large{16'777'217};
    const std::vector<std::int32_t> growing{10'000'000};
    const std::vector<double> huge{1e300};
    EXPECT_TRUE(raises(
        [&] {
            samples_of<std::int32_t>(doubled(row_of(large, {i32, 1})));
        },
        {ErrorCode::limit_exceeded}, {"16777217", "floats"}));
    EXPECT_TRUE(raises(
        [&] {
            samples_of<std::int32_t>(doubled(row_of(growing, {i32, 1})));
        },
        {ErrorCode::limit_exceeded}, {"the result", "floats"}));
    EXPECT_TRUE(raises(
        [&] {
            samples_of<float>(doubled(row_of(huge, {f64, 1})));
        },
        {ErrorCode::limit_exceeded}, {"1e+300"}));
    EXPECT_THAT(samples_of<float>(doubled(row_of(large, {i32, 1})), {f32, 1}),
                ElementsAre(FloatNear(33'554'434.0F, 64)));
    EXPECT_TRUE(raises(
        [&] {
            (void)row_of(large, {i32, 1}).render_to_device({i32, 1});
        },
        {ErrorCode::unsupported}, {"host"}));
}

}  // namespace
}  // namespace polyglaze::test
