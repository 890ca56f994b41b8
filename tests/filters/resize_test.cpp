// resize, and reduce, which shrinks an image to one pixel.

#include <algorithm>
#include <cmath>

#include "resampling.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

constexpr std::array resize_methods{"nearest", "linear", "cubic", "lanczos", "area"};

/// The weight of the source's pixel `from` in the result's pixel `to`, before normalizing.
double resize_weight(std::string_view method, int from, int to, double ratio) {
    if (method == "area") {
        const double overlap =
            std::min(from + 1.0, (to + 1) * ratio) - std::max<double>(from, to * ratio);
        return std::max(overlap, 0.0);
    }
    return interpolation_weight(method, (from + 0.5 - (to + 0.5) * ratio) / std::max(ratio, 1.0));
}

/// Resamples the rows to a new length, and transposes. Doing that twice is a resize.
Picture resampled_and_transposed(const Picture& source, int length, std::string_view method,
                                 bool antiring) {
    const int old_length = source.size().width;
    const double ratio = static_cast<double>(old_length) / length;
    const int radius = static_cast<int>(3 * std::max(ratio, 1.0)) + 2;
    return Picture({source.size().height, length}, [&](int row, int to) {
        const int nearest = (2 * to + 1) * old_length / (2 * length);
        if (method == "nearest") {
            return source.at(nearest, row);
        }
        Color sum{};
        double total = 0;
        Range main_lobe;
        for (int from = nearest - radius; from <= nearest + radius; ++from) {
            const double weight = resize_weight(method, from, to, ratio);
            add_weighted(sum, source.at(from, row), weight);
            total += weight;
            if (std::abs(from + 0.5 - (to + 0.5) * ratio) < 0.999 * std::max(ratio, 1.0)) {
                main_lobe.include(source.at(from, row));
            }
        }
        const Color mean{sum[0] / total, sum[1] / total, sum[2] / total, sum[3] / total};
        return antiring ? main_lobe.clamp(mean) : mean;
    });
}

Picture transposed(const Picture& source) {
    return Picture({source.size().height, source.size().width},
                   [&](int x, int y) { return source.at(y, x); });
}

/// Anti-ringing does not commute between the axes, so this resamples them in the filter's order.
Picture resized(const Bitmap& source, Size size, std::string_view method, bool antiring = true) {
    const auto resample = [&](const Picture& picture, Size to) {
        const Picture across = resampled_and_transposed(picture, to.width, method, antiring);
        return resampled_and_transposed(across, to.height, method, antiring);
    };
    const Picture weighted = reference::decode(source).map(times_alpha);
    if (size.height < source.size().height) {
        return transposed(resample(transposed(weighted), {size.height, size.width}))
            .map(over_alpha);
    }
    return resample(weighted, size).map(over_alpha);
}

class Resize : public FilterTest {
protected:
    void expect_resizes(const Bitmap& source, Size size, const char* method) {
        const Image image = source.image().apply(
            "resize", {{"width", size.width}, {"height", size.height}, {"method", method}});
        EXPECT_TRUE(gives_where_visible(image, resized(source, size, method)))
            << method << " from " << source.size().width << "x" << source.size().height;
    }
};
POLYGLAZE_DEVICE_SUITE(Resize);

TEST_P(Resize, Enlarges) {
    for (const char* method : resize_methods) {
        for (const Bitmap& source : samples()) {
            const auto [width, height] = source.size();
            expect_resizes(source, {2 * width, 2 * height}, method);
            expect_resizes(source, {width + 5, 3 * height + 1}, method);
        }
    }
}

TEST_P(Resize, ShrinksByATenthAndByHalf) {
    for (const char* method : resize_methods) {
        for (const Bitmap& source : {Bitmap::noise({40, 30}, rgba8), samples().back()}) {
            const auto [width, height] = source.size();
            expect_resizes(source, {width * 9 / 10, height * 9 / 10}, method);
            expect_resizes(source, {width / 2, height / 2}, method);
        }
    }
}

TEST_P(Resize, ShrinksToOnePixel) {
    const Bitmap source = Bitmap::noise({75, 70}, rgba8);
    for (const char* method : resize_methods) {
        expect_resizes(source, {1, 1}, method);
    }
}

// One row of the result needs so many pixels that the horizontal taps come first.
TEST_P(Resize, AStrongReductionOfAWideImageIsTheSame) {
    expect_resizes(Bitmap::noise({4100, 330}, rgb8), {50, 1}, "lanczos");
}

// Positions in 32-bit floats would be off by a thousandth of a pixel here, which noise shows.
TEST_P(Resize, StaysPreciseAlongALongImage) {
    const Bitmap source = Bitmap::noise({6000, 2}, rgba8);
    for (const char* method : {"nearest", "linear", "lanczos"}) {
        expect_resizes(source, {6007, 3}, method);
    }
}

TEST_P(Resize, TheSameSizeChangesNothing) {
    for (const Bitmap& source : samples()) {
        EXPECT_TRUE(same_bytes(render_twice(source.image().apply("resize")), source));
    }
}

TEST_P(Resize, WhiteOnGreyGetsNoOutline) {
    Bitmap text({60, 20}, rgba8);
    for (int y = 0; y < 20; ++y) {
        for (int x = 0; x < 60; ++x) {
            const bool is_stroke = x % 20 > 13 && y > 6 && y < 15;
            for (int channel = 0; channel < 4; ++channel) {
                text.set(x, y, channel, is_stroke || channel == 3 ? 1 : 70.0 / 255);
            }
        }
    }
    for (const double scale : {0.4, 2.3}) {
        const Bitmap result = render(text.image().apply("resize", {{"scale", scale}}), rgba8);
        EXPECT_EQ(reference::statistics(result, 1, 1).minimum, 70.0 / 255);
    }
}

TEST_P(Resize, ThePureKernelIsForPlainDataAndOnRequest) {
    const Bitmap colors = Bitmap::noise({20, 15}, rgba8);
    const Image ringing = colors.image().apply("resize", {{"scale", 2}, {"antiring", false}});
    EXPECT_TRUE(gives_where_visible(ringing, resized(colors, {40, 30}, "lanczos", false)));

    const Bitmap depths = Bitmap::noise({20, 15}, {SampleType::f32, 1});
    EXPECT_TRUE(gives(depths.image().apply("resize", {{"scale", 2}}),
                      resized(depths, {40, 30}, "lanczos", false), depths.format()));
}

TEST_P(Resize, CoverCutsEqualPartsOffTheScaledImage) {
    const Bitmap source = Bitmap::noise({40, 30}, rgba8);
    const Picture scaled = resized(source, {20, 15}, "area");
    const Image image = source.image().apply(
        "resize", {{"width", 20}, {"height", 9}, {"fit", "cover"}, {"method", "area"}});
    EXPECT_TRUE(gives(image, Picture({20, 9}, [&](int x, int y) { return scaled.at(x, y + 3); })));
}

// Averaging squares does not change a ramp, so only the geometry can differ.
TEST_P(Resize, AReducedImageGivesTheResultOfItsOriginal) {
    const auto ramp = [](Size size, double step, double left, double top) {
        Bitmap bitmap(size, {SampleType::f32, 1});
        for (int y = 0; y < size.height; ++y) {
            for (int x = 0; x < size.width; ++x) {
                bitmap.set(x, y, 0, ((x + 0.5) * step + left + 2 * ((y + 0.5) * step + top)) / 400);
            }
        }
        return bitmap;
    };
    const Bitmap reduced = ramp({33, 31}, 4, -3, -1);
    for (const char* method : {"linear", "lanczos"}) {
        const Image image = reduced.image().apply(
            "resize",
            {{"scale", 0.1}, {"method", method}, {"reduction", 4}, {"original", {3, 1, 129, 122}}});
        const Bitmap result = render_twice(image, reduced.format());
        const Picture expected = resized(ramp({129, 122}, 1, 0, 0), {13, 12}, method, false);
        ASSERT_EQ(image.width(), 13);
        ASSERT_EQ(image.height(), 12);
        for (int at = 3; at < 9; ++at) {
            EXPECT_NEAR(result.get(at, at, 0), expected.at(at, at)[0], 0.4 / 400) << method;
        }
    }
}

TEST(ResizedImages, RefuseAReductionThatWouldShow) {
    const Bitmap source({30, 20}, rgba8);
    const auto refuses = [&](Arguments arguments, const char* name) {
        arguments.emplace_back("reduction", 2);
        return raises([&] { static_cast<void>(source.image().apply("resize", arguments)); },
                      {ErrorCode::invalid_argument}, {name});
    };
    EXPECT_TRUE(refuses({{"width", 20}}, "'reduction'"));
    EXPECT_TRUE(refuses({{"width", 10}, {"method", "nearest"}}, "'reduction'"));
    EXPECT_TRUE(refuses({{"width", 10}, {"original", {0, 0, 61, 40}}}, "'original'"));
    EXPECT_TRUE(refuses({{"width", 10}, {"original", {2, 0, 58, 40}}}, "'original'"));
}

TEST(ResizedImages, KeepTheirProportionsToTheNearestPixel) {
    const Bitmap source({300, 200}, rgba8);
    const auto size_for = [&](const Arguments& arguments) {
        const Image image = source.image().apply("resize", arguments);
        return std::to_string(image.width()) + "x" + std::to_string(image.height());
    };
    EXPECT_EQ(size_for({{"scale", 0.9}}), "270x180");
    EXPECT_EQ(size_for({{"scale", 0.001}}), "1x1");
    EXPECT_EQ(size_for({{"width", 100}}), "100x67");
    EXPECT_EQ(size_for({{"width", 101}}), "101x67");
    EXPECT_EQ(size_for({{"height", 500}}), "750x500");
    EXPECT_EQ(size_for({{"width", 7}, {"height", 900}}), "7x900");
    EXPECT_EQ(size_for({{"width", 100}, {"height", 100}, {"fit", "inside"}}), "100x67");
    EXPECT_EQ(size_for({{"width", 900}, {"height", 100}, {"fit", "inside"}}), "150x100");
    EXPECT_EQ(size_for({{"width", 100}, {"height", 100}, {"fit", "cover"}}), "100x100");
    EXPECT_EQ(size_for({{"width", 30}, {"fit", "cover"}}), "30x20");
}

using Reduce = FilterTest;
POLYGLAZE_DEVICE_SUITE(Reduce);

Picture extreme_of(const Picture& source, bool greatest) {
    Color found = source.at(0, 0);
    for (int y = 0; y < source.size().height; ++y) {
        for (int x = 0; x < source.size().width; ++x) {
            for (int i = 0; i < 4; ++i) {
                const double value = source.at(x, y)[i];
                found[i] = greatest ? std::max(found[i], value) : std::min(found[i], value);
            }
        }
    }
    return Picture({1, 1}, [&](int, int) { return found; });
}

TEST_P(Reduce, FindsTheMeanOfAnImageThatTakesTwoStages) {
    for (const Size size : {Size{33, 3}, Size{75, 40}}) {
        const Bitmap source = Bitmap::noise(size, rgba8);
        EXPECT_TRUE(gives(source.image().apply("reduce"), resized(source, {1, 1}, "area")));
    }
}

TEST_P(Reduce, FindsTheExtremes) {
    for (const Size size : {Size{1, 1}, Size{2, 4}, Size{32, 2}}) {
        const Bitmap source = Bitmap::noise(size, rgba8);
        const Picture light = reference::decode(source);
        const Image least = source.image().apply("reduce", {{"method", "minimum"}});
        const Image greatest = source.image().apply("reduce", {{"method", "maximum"}});
        EXPECT_TRUE(gives(least, extreme_of(light, false)));
        EXPECT_TRUE(gives(greatest, extreme_of(light, true)));
    }
}

TEST_P(Reduce, KeepsTheMeanBetweenStagesOfSixteenBits) {
    const Bitmap source = Bitmap::noise({400, 300}, rgba8);
    const Bitmap mean =
        render(source.image().apply("reduce"), rgba8, {.intermediates = SampleType::u16});
    EXPECT_TRUE(matches(mean, resized(source, {1, 1}, "area")));
}

}  // namespace
}  // namespace polyglaze::test
