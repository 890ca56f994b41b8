#pragma once

#include <vector>

#include "harness.hpp"

// Each pair of formats costs a program to compile, so nearly all tests go from rgba8 to rgba8.

namespace polyglaze::test {

using Arguments = std::vector<Argument>;

inline constexpr PixelFormat grey_alpha8{SampleType::u8, 2};
inline constexpr PixelFormat data8{SampleType::u8, 4, ChannelOrder::rgb, plain_data};

class FilterTest : public DeviceTest {
protected:
    /// Renders whole and in tiles, and checks that both give the same bytes.
    Bitmap render_twice(const Image& image, const PixelFormat& format = rgba8);

    testing::AssertionResult gives(const Image& image, const Picture& expected,
                                   const PixelFormat& format = rgba8);

    /// Like `gives`, but ignores the color of pixels that are stored as transparent. Where weights
    /// of both signs cancel, or a weight nearly vanishes, that color is the quotient of two
    /// rounding errors.
    testing::AssertionResult gives_where_visible(const Image& image, const Picture& expected);
};

/// Noise in which many samples are exactly 0 or 1, and many pixels grey.
Bitmap noise_with_extremes(Size size, const PixelFormat& format, unsigned seed);

/// Images in rgba8 from 1x1 up: noise, noise with extremes, and an opaque one with broad shading.
const std::vector<Bitmap>& samples();

/// The values as they are stored, without decoding their curve.
Picture stored(const Bitmap& bitmap);

Picture to_linear(const Picture& encoded);
Picture to_encoded(const Picture& linear);

Color times_alpha(const Color& color);

/// Gives black where alpha is 0.
Color over_alpha(const Color& color);

void add_weighted(Color& sum, const Color& color, double weight);

}  // namespace polyglaze::test
