// Filters that are applied again, and renders that are repeated, reuse the work of earlier ones.
// A render with a report never does, so that gives the expected bytes.

#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

/// By then a filter has been traced and a render has been replayed.
constexpr int rounds_to_repeat = 4;

/// A new object has no earlier applications.
Filter unused_copy_of(const Filter& filter) {
    return Filter::from_source(filter.source(), filter.name());
}

void copy_packed(const ImageView& from, const ImageView& to) {
    std::memcpy(to.data, from.data, from.width * from.height * from.format.channels);
}

class Repeats : public DeviceTest {
protected:
    static Bitmap replayed(const Image& image, const PixelFormat& format) {
        Bitmap result({static_cast<int>(image.width()), static_cast<int>(image.height())}, format);
        image.render(result.view(), on_device());
        return result;
    }

    Bitmap photo = Bitmap::noise({37, 21}, rgba8);
};

POLYGLAZE_DEVICE_SUITE(Repeats);

TEST_P(Repeats, EachRenderHasItsOwnPixelsAndValues) {
    unsigned seed = 0;
    for (const double sigma : {1.0, 1.0, 1.2, 1.2, 2.5, 1.1}) {
        const Bitmap frame = Bitmap::noise(photo.size(), rgba8, ++seed);
        const Image resident = frame.image().render_to_device(rgba8, on_device());
        for (const Image& source : {frame.image(), resident}) {
            EXPECT_TRUE(matches(replayed(source.apply("blur", {{"sigma", sigma}}), rgba8),
                                reference::blur(reference::decode(frame), sigma)))
                << "sigma " << sigma;
        }
    }
}

TEST_P(Repeats, EarlierResultsOnTheDeviceKeepTheirPixels) {
    const Image resident = photo.image().render_to_device(rgba8, on_device());
    const auto exposed = [&](int round) {
        return resident.apply("exposure", {{"stops", -0.5 * round}});
    };
    std::vector<Image> results;
    results.reserve(rounds_to_repeat);
    for (int round = 0; round < rounds_to_repeat; ++round) {
        results.push_back(exposed(round).render_to_device(rgba8, on_device()));
    }
    for (int round = 0; round < rounds_to_repeat; ++round) {
        EXPECT_TRUE(same_bytes(render(results[round], rgba8), render(exposed(round), rgba8)));
    }
}

TEST_P(Repeats, AnApplicationFollowsTheKindOfItsInputAndTheSizeOfItsResult) {
    const Filter resize = unused_copy_of(Filter::builtin("resize"));
    const Bitmap opaque = Bitmap::noise(photo.size(), rgb8);
    const Bitmap narrow = Bitmap::noise({20, 21}, rgba8);
    const std::vector<std::pair<Image, double>> cases{
        {photo.image(), 0.5}, {photo.image(), 0.6}, {opaque.image(), 0.6}, {narrow.image(), 0.6}};
    for (const auto& [source, scale] : cases) {
        const std::vector<Argument> arguments{{"scale", scale}, {"method", "area"}};
        const Image expected = source.apply(unused_copy_of(resize), arguments);
        const Bitmap expected_pixels = render(expected, rgba8);
        for (int round = 0; round < rounds_to_repeat; ++round) {
            const Image resized = source.apply(resize, arguments);
            EXPECT_EQ(resized.format(), expected.format());
            EXPECT_TRUE(same_bytes(replayed(resized, rgba8), expected_pixels));
        }
    }
}

TEST_P(Repeats, WrongArgumentsAndFarReadsAreStillRefused) {
    const Filter shift = Filter::from_source(R"(
        #pragma range(by, 0, 8)
        uniform int by = 0;
        #pragma input(src, 1)
        vec4 mainPixel(ivec2 p) { return src(p + ivec2(by, 0)); })");
    const auto apply_with = [&](double by) {
        std::ignore = photo.image().apply(shift, {{"by", by}});
    };
    for (int round = 0; round < rounds_to_repeat; ++round) {
        apply_with(round % 2);
    }
    for (int round = 0; round < 2; ++round) {
        EXPECT_TRUE(raises([&] { apply_with(9); }, {ErrorCode::invalid_argument}));
        EXPECT_TRUE(raises([&] { apply_with(0.5); }, {ErrorCode::invalid_argument}));
        EXPECT_TRUE(raises([&] { apply_with(3); }, {ErrorCode::invalid_filter}));
    }
}

TEST_P(Repeats, StatisticsCountOnlyTheirOwnPixels) {
    for (unsigned seed = 1; seed <= rounds_to_repeat; ++seed) {
        const Bitmap frame = Bitmap::noise(photo.size(), rgba8, seed);
        EXPECT_TRUE(matches(frame.image().statistics(rgba8, 256, on_device()), frame, 256));
    }
}

TEST_P(Repeats, StripsOfPinnedMemoryGiveTheSameBytes) {
    if (GetParam().info().kind == DeviceKind::cpu) {
        GTEST_SKIP() << "only a card works in strips";
    }
    const auto steps_of = [](const Image& image, double amount) {
        const Filter mirror = Filter::from_source(R"(
            #pragma input(src)
            vec4 mainPixel(ivec2 p) { return src(src_size - 1 - p); })");
        return std::vector{
            image.apply("unsharp", {{"sigma", amount}}),
            image.apply("flip", {{"direction", "vertical"}}),
            image.apply("rotate", {{"angle", 90}}),
            image.apply("sobel").apply("rotate", {{"angle", 10 * amount}, {"expand", false}}),
            image.apply(mirror)};
    };
    const PinnedImage in(GetParam(), photo.size().width, photo.size().height, rgba8);
    const RenderOptions options{.max_tile_edge = 8, .fuse = false};
    for (unsigned round = 1; round <= 3; ++round) {
        Bitmap frame = Bitmap::noise(photo.size(), rgba8, round);
        copy_packed(frame.view(), in.view());
        EXPECT_TRUE(
            matches(Image(in.view()).statistics(rgba8, 256, on_device(options)), frame, 256));
        for (const Image& image : steps_of(Image(in.view()), 1 + 0.2 * round)) {
            const PinnedImage out(GetParam(), image.width(), image.height(), rgba8);
            image.render(out.view(), on_device(options));
            const Bitmap expected = render(image, rgba8, {.fuse = false});
            Bitmap actual(expected.size(), rgba8);
            copy_packed(out.view(), actual.view());
            EXPECT_TRUE(same_bytes(actual, expected));
        }
    }
}

}  // namespace
}  // namespace polyglaze::test
