// The planes of NV12 and I420 frames, in both directions.

#include "colorimetry.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

constexpr std::array<VideoCoding, 4> codings{
    {{601, false}, {601, true}, {709, false}, {709, true}}};

Arguments coded(const VideoCoding& coding, Arguments arguments) {
    arguments.emplace_back("matrix", "bt" + std::to_string(coding.standard));
    arguments.emplace_back("full_range", coding.full_range);
    return arguments;
}

Size chroma_size(Size size) {
    return {(size.width + 1) / 2, (size.height + 1) / 2};
}

Picture halved(const Picture& source) {
    return Picture(chroma_size(source.size()), [&](int x, int y) {
        Color mean{};
        for (int i = 0; i < 4; ++i) {
            add_weighted(mean, source.at(2 * x + i % 2, 2 * y + i / 2), 0.25);
        }
        return mean;
    });
}

/// A grey image that stores one channel's codes, and Cr in its alpha if it has any.
Picture plane_picture(const Picture& codes, int channel) {
    return to_linear(codes.map([&](Color c) {
        return Color{c[channel], c[channel], c[channel], c[2]};
    }));
}

Image plane_of(const Bitmap& source, const char* plane, const VideoCoding& coding) {
    return source.image().apply("to_plane", coded(coding, {{"plane", plane}}));
}

/// An opaque image with one color in each block of 2x2 pixels, so that halving loses nothing.
Bitmap blocks(Size size) {
    const Bitmap colors = Bitmap::noise(chroma_size(size), rgb8);
    Bitmap bitmap(size, rgba8);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            for (int channel = 0; channel < 4; ++channel) {
                bitmap.set(x, y, channel, channel == 3 ? 1 : colors.get(x / 2, y / 2, channel));
            }
        }
    }
    return bitmap;
}

using Video = FilterTest;
POLYGLAZE_DEVICE_SUITE(Video);

TEST_P(Video, ToPlaneGivesEachPlane) {
    for (const VideoCoding& coding : codings) {
        for (const Bitmap& source : samples()) {
            const Picture codes = stored(source).map([&](Color c) { return coding.encode(c); });
            const Picture half = halved(codes);
            EXPECT_TRUE(gives(plane_of(source, "y", coding), plane_picture(codes, 0), grey8));
            EXPECT_TRUE(gives(plane_of(source, "cb", coding), plane_picture(half, 1), grey8));
            EXPECT_TRUE(gives(plane_of(source, "cr", coding), plane_picture(half, 2), grey8));
            EXPECT_TRUE(
                gives(plane_of(source, "cbcr", coding), plane_picture(half, 1), grey_alpha8));
        }
    }
}

TEST_P(Video, FramesBecomeImages) {
    for (const VideoCoding& coding : codings) {
        for (const Bitmap& sample : samples()) {
            const Size half = chroma_size(sample.size());
            const Bitmap y = Bitmap::noise(sample.size(), grey8, 1);
            const Bitmap cb = Bitmap::noise(half, grey8, 2);
            const Bitmap cr = Bitmap::noise(half, grey8, 3);
            const Bitmap cbcr = Bitmap::noise(half, grey_alpha8, 4);
            const auto frame = [&](const Bitmap& blue, const Bitmap& red, int red_channel) {
                return to_linear(Picture(y.size(), [&](int i, int j) {
                    return coding.decode({y.get(i, j, 0), blue.get(i / 2, j / 2, 0),
                                          red.get(i / 2, j / 2, red_channel), 1});
                }));
            };
            const Arguments apart = coded(coding, {{"cb", cb.image()}, {"cr", cr.image()}});
            EXPECT_TRUE(gives(y.image().apply("from_i420", apart), frame(cb, cr, 0)));
            const Arguments together = coded(coding, {{"chroma", cbcr.image()}});
            EXPECT_TRUE(gives(y.image().apply("from_nv12", together), frame(cbcr, cbcr, 1)));
        }
    }
}

// Half a step of luma and half a step of Cb come to 1.64 levels of blue, which rounds to 2.
TEST_P(Video, ARoundTripLosesOnlyTheRoundingOfThePlanes) {
    const Bitmap source = blocks({37, 23});
    for (const VideoCoding& coding : codings) {
        const Bitmap y = render(plane_of(source, "y", coding), grey8);
        const Bitmap cb = render(plane_of(source, "cb", coding), grey8);
        const Bitmap cr = render(plane_of(source, "cr", coding), grey8);
        const Bitmap cbcr = render(plane_of(source, "cbcr", coding), grey_alpha8);
        const Arguments apart = coded(coding, {{"cb", cb.image()}, {"cr", cr.image()}});
        const Arguments together = coded(coding, {{"chroma", cbcr.image()}});
        const Bitmap from_i420 = render(y.image().apply("from_i420", apart), rgba8);
        const Bitmap from_nv12 = render(y.image().apply("from_nv12", together), rgba8);
        for (std::size_t i = 0; i < source.bytes().size(); ++i) {
            ASSERT_NEAR(from_i420.bytes()[i], source.bytes()[i], 2) << "at byte " << i;
            ASSERT_NEAR(from_nv12.bytes()[i], source.bytes()[i], 2) << "at byte " << i;
        }
    }
}

}  // namespace
}  // namespace polyglaze::test
