// Sample types, channels, encodings and memory layouts, on the way in and on the way out.

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using enum SampleType;

constexpr Size small_size{37, 11};

constexpr PixelFormat encoded(PixelFormat format, const Encoding& encoding) {
    format.encoding = encoding;
    return format;
}

/// One row of plain data, with each value in all four channels.
Bitmap row_of(const std::vector<double>& values) {
    Bitmap row({static_cast<int>(values.size()), 1}, data32f);
    for (int x = 0; x < row.size().width; ++x) {
        for (int channel = 0; channel < 4; ++channel) {
            row.set(x, 0, channel, values[x]);
        }
    }
    return row;
}

class Formats : public DeviceTest {
protected:
    /// Copies noise between two layouts, and checks the padding along with the pixels.
    void expect_exact_copy(Size size, const PixelFormat& format, Strides from, Strides to) {
        const Bitmap source = Bitmap::noise(size, format, 1, from);
        Bitmap copy(size, format, to);
        render_into(source.image(), copy.view());
        EXPECT_TRUE(same_bytes(copy, Bitmap::noise(size, format, 1, to)))
            << "strides " << from.row << ", " << from.pixel << ", " << from.channel << " to "
            << to.row << ", " << to.pixel << ", " << to.channel;
    }

    void expect_conversion(const PixelFormat& from, const PixelFormat& to) {
        const Bitmap source = Bitmap::noise(small_size, from);
        EXPECT_TRUE(matches(render(source.image(), to), reference::decode(source)))
            << "from " << testing::PrintToString(from);
    }
};
POLYGLAZE_DEVICE_SUITE(Formats);

TEST_P(Formats, PaddedAndNegativeRowsCopyExactly) {
    for (int channels = 1; channels <= 4; ++channels) {
        for (const int width : {1, 3, 641}) {
            const std::int64_t tight = std::int64_t{width} * channels;
            for (const std::int64_t from : {tight, tight + 5, -tight, -tight - 5}) {
                for (const std::int64_t to : {tight, tight + 7, -tight, -tight - 7}) {
                    expect_exact_copy({width, 5}, {u8, channels}, {.row = from}, {.row = to});
                }
            }
        }
    }
}

TEST_P(Formats, AnyLayoutCopiesExactly) {
    for (const PixelFormat& format : {rgb8, rgba16, rgba16f, data32f}) {
        const auto [width, height] = small_size;
        const std::int64_t sample = sample_size(format.type);
        const std::int64_t pixel = sample * format.channels;
        const std::vector<Strides> layouts{
            {},
            planar(width, height, format.type),
            {.row = pixel * width + 1},                                  // Unaligned.
            {.row = (pixel + 3) * width, .pixel = pixel + 3},            // Gaps between pixels.
            {.row = -pixel * width, .pixel = -pixel},                    // Rotated by 180 degrees.
            {.row = pixel, .pixel = pixel * height},                     // Column by column.
            {.row = pixel * width, .pixel = pixel, .channel = -sample},  // Channels reversed.
        };
        for (const Strides& from : layouts) {
            for (const Strides& to : layouts) {
                expect_exact_copy(small_size, format, from, to);
            }
        }
    }
}

// Between them, this test and the copies read and write every type with every channel count.
TEST_P(Formats, ConvertsBetweenTypesAndChannelCounts) {
    expect_conversion({u16, 1, ChannelOrder::rgb, Encoding{Curve::srgb}}, {f16, 3});
    expect_conversion({u16, 2}, {f32, 1});
    expect_conversion({u16, 3}, {f32, 2});
    expect_conversion({f16, 1, ChannelOrder::rgb, Encoding{Curve::linear}}, {u16, 2});
    expect_conversion({f16, 2}, {f32, 3});
    expect_conversion({f16, 3}, {u16, 1});
    expect_conversion({f32, 1}, {f16, 2});
    expect_conversion({f32, 2}, {u16, 3});
    expect_conversion({f32, 3}, {f16, 1});
}

TEST_P(Formats, ConvertsChannelOrder) {
    expect_conversion(bgr8, rgba16);
    expect_conversion(rgba16f, bgra8);
}

TEST_P(Formats, ConvertsPremultipliedAlpha) {
    const PixelFormat premultiplied = encoded(bgra8, {.alpha = Alpha::premultiplied});
    const Bitmap straight = Bitmap::noise({101, 31}, rgba8);
    const Bitmap multiplied = render(straight.image(), premultiplied);
    EXPECT_TRUE(matches(multiplied, reference::decode(straight)));
    EXPECT_TRUE(matches(render(multiplied.image(), rgba32f), reference::decode(multiplied)));
}

TEST_P(Formats, ConvertsDisplayP3) {
    const PixelFormat p3 = encoded(rgb8, {.primaries = Primaries::display_p3});
    expect_conversion(p3, rgba32f);
    expect_conversion(encoded(rgba16, {.curve = Curve::linear}), p3);
}

TEST_P(Formats, PlainDataIsOnlyScaledAndItsGreyIsTheFirstChannel) {
    expect_conversion(encoded(rgb8, plain_data), encoded({f32, 1}, plain_data));
}

TEST_P(Formats, IntegersAreClampedAndRoundedAndNanStoresZero) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    for (const auto& [type, top] : {std::pair{u8, 255.0}, std::pair{u16, 65535.0}}) {
        const Bitmap source = row_of({NAN, -infinity, -0.5, 0.4 / top, 0.6 / top, 100.4 / top,
                                      100.6 / top, 1 - 0.4 / top, 1.5, 1e30, infinity});
        const Bitmap result = render(source.image(), encoded({type, 4}, plain_data));
        const std::vector<double> expected{0, 0, 0, 0, 1, 100, 101, top, top, top, top};
        for (int x = 0; x < result.size().width; ++x) {
            for (int channel = 0; channel < 4; ++channel) {
                EXPECT_EQ(std::round(result.get(x, 0, channel) * top), expected[x])
                    << "from " << source.get(x, 0, channel);
            }
        }
    }
}

TEST_P(Formats, NanStoresZeroThroughTheCurve) {
    Bitmap source({1, 1}, rgba16f);
    std::fill_n(static_cast<std::uint8_t*>(source.view().data), 8, 0xFF);
    ASSERT_TRUE(std::isnan(source.get(0, 0, 0)));
    const Bitmap result = render(source.image(), bgra8);
    for (int channel = 0; channel < 4; ++channel) {
        EXPECT_EQ(result.get(0, 0, channel), 0);
    }
}

TEST_P(Formats, HalvesAreRoundedButNotClamped) {
    const Bitmap source = row_of({-3.3, 0, 1e-6, 0.1, 0.7, 1.0007, 1000.3, 65504});
    const Bitmap result = render(source.image(), encoded(rgba16f, plain_data));
    for (int x = 0; x < result.size().width; ++x) {
        EXPECT_EQ(result.get(x, 0, 0), half_to_double(double_to_half(source.get(x, 0, 0))));
    }
}

// A device without float textures packs and unpacks these numbers in its shaders.
TEST_P(Formats, FloatsOfEverySizeCopyExactly) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    std::vector<double> values{0, std::numeric_limits<float>::max(), infinity, -infinity};
    for (int exponent = -125; exponent < 127; ++exponent) {
        const float power = std::ldexp(1.0F, exponent);
        values.insert(values.end(), {power, std::nextafter(power, 0.0F), -power * 1.2345678F});
    }
    const Bitmap source = row_of(values);
    EXPECT_TRUE(same_bytes(render(source.image(), data32f), source));

    const Bitmap nan = row_of({NAN});
    EXPECT_TRUE(std::isnan(render(nan.image(), data32f).get(0, 0, 0)));
}

TEST_P(Formats, EverySixteenBitSampleCopiesExactly) {
    for (const SampleType type : {u16, f16}) {
        Bitmap source({256, 256}, encoded({type, 1}, plain_data));
        auto* const samples = static_cast<std::uint16_t*>(source.view().data);
        for (int code = 0; code < 65536; ++code) {
            const bool is_nan_or_zero = (code & 0x7FFF) > 0x7C00 || code == 0x8000;
            samples[code] = type == f16 && is_nan_or_zero ? 0 : code;
        }
        EXPECT_TRUE(same_bytes(render(source.image(), source.format()), source));
    }
}

TEST_P(Formats, CoarserIntermediatesAreUsedOnlyOnRequest) {
    const Bitmap source = Bitmap::noise(small_size, data32f);
    const Image blurred = source.image().apply("blur");
    const Picture expected = reference::blur(reference::decode(source), 2);
    EXPECT_TRUE(matches(render(blurred, data32f), expected));
    EXPECT_FALSE(matches(render(blurred, data32f, {.fuse = false, .intermediates = u8}), expected));
    EXPECT_TRUE(
        matches(render(blurred, encoded(rgba8, plain_data), {.fuse = false, .intermediates = u16}),
                expected));
}

TEST_P(Formats, DestinationMayOverlapTheSource) {
    constexpr int shift = 3;
    const Bitmap original = Bitmap::noise({150, 120}, rgba8);
    for (const int first_row : {0, shift}) {
        for (const std::int64_t tile_edge : {0, 32}) {
            Bitmap canvas = original;
            ImageView upper = canvas.view();
            upper.height -= shift;
            ImageView destination = upper;
            destination.data = static_cast<std::uint8_t*>(upper.data) + upper.width * 4 * first_row;

            const Image blurred = Image(upper).apply("blur");
            Bitmap expected = original;
            ImageView elsewhere = destination;
            elsewhere.data =
                static_cast<std::uint8_t*>(expected.view().data) + upper.width * 4 * first_row;
            render_into(blurred, elsewhere);

            render_into(blurred, destination, {.max_tile_edge = tile_edge});
            EXPECT_TRUE(same_bytes(canvas, expected)) << first_row << " down, tiles " << tile_edge;
        }
    }
}

}  // namespace
}  // namespace polyglaze::test
