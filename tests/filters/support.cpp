#include "support.hpp"

#include <algorithm>
#include <cmath>

namespace polyglaze::test {
namespace {

Bitmap shaded(Size size) {
    Bitmap bitmap = Bitmap::noise(size, rgba8);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            for (int channel = 0; channel < 3; ++channel) {
                const double wave = std::sin(0.2 * x + channel) * std::cos(0.15 * y);
                bitmap.set(x, y, channel, 0.4 + 0.4 * wave + 0.2 * bitmap.get(x, y, channel));
            }
            bitmap.set(x, y, 3, 1);
        }
    }
    return bitmap;
}

}  // namespace

Bitmap FilterTest::render_twice(const Image& image, const PixelFormat& format) {
    Bitmap whole = render(image, format);
    const std::int64_t edge = std::max<std::int64_t>(13, image.width() / 5);
    EXPECT_TRUE(same_bytes(render(image, format, {.max_tile_edge = edge}), whole))
        << "in tiles of " << edge;
    return whole;
}

testing::AssertionResult FilterTest::gives(const Image& image, const Picture& expected,
                                           const PixelFormat& format) {
    return matches(render_twice(image, format), expected);
}

testing::AssertionResult FilterTest::gives_where_visible(const Image& image,
                                                         const Picture& expected) {
    const Bitmap result = render_twice(image);
    if (image.width() != expected.size().width || image.height() != expected.size().height) {
        return matches(result, expected);
    }
    const Picture actual = reference::decode(result);
    const Picture visible(expected.size(), [&](int x, int y) {
        Color color = actual.at(x, y)[3] == 0 ? actual.at(x, y) : expected.at(x, y);
        color[3] = expected.at(x, y)[3];
        return color;
    });
    return matches(result, visible);
}

Bitmap noise_with_extremes(Size size, const PixelFormat& format, unsigned seed) {
    Bitmap bitmap = Bitmap::noise(size, format, seed);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            for (int channel = 0; channel < format.channels; ++channel) {
                const double stretched = 1.5 * bitmap.get(x, y, channel) - 0.25;
                bitmap.set(x, y, channel, std::clamp(stretched, 0.0, 1.0));
            }
            if (format.channels >= 3 && (x + y * seed) % 5 == 0) {
                bitmap.set(x, y, 1, bitmap.get(x, y, 0));
                bitmap.set(x, y, 2, bitmap.get(x, y, 0));
            }
        }
    }
    return bitmap;
}

// Mesa's software driver compiles a shader again for each mix of texture edges that are and are not
// powers of two. So in these sizes, and in their tiles, either both edges are powers of two or
// neither is.
const std::vector<Bitmap>& samples() {
    static const std::vector<Bitmap> all{Bitmap::noise({1, 1}, rgba8),
                                         Bitmap::noise({1, 8}, rgba8),
                                         Bitmap::noise({8, 1}, rgba8),
                                         Bitmap::noise({3, 5}, rgba8),
                                         Bitmap::noise({37, 23}, rgba8),
                                         noise_with_extremes({24, 18}, rgba8, 2),
                                         shaded({23, 26})};
    return all;
}

Picture stored(const Bitmap& bitmap) {
    const int channels = bitmap.format().channels;
    return Picture(bitmap.size(), [&](int x, int y) {
        Color color{0, 0, 0, channels % 2 == 0 ? bitmap.get(x, y, channels - 1) : 1};
        for (int i = 0; i < 3; ++i) {
            color[i] = bitmap.get(x, y, channels < 3 ? 0 : i);
        }
        return color;
    });
}

Picture to_linear(const Picture& encoded) {
    return encoded.map_rgb(reference::srgb_to_linear);
}

Picture to_encoded(const Picture& linear) {
    return linear.map_rgb(reference::linear_to_srgb);
}

Color times_alpha(const Color& color) {
    const auto [red, green, blue, alpha] = color;
    return {red * alpha, green * alpha, blue * alpha, alpha};
}

Color over_alpha(const Color& color) {
    const auto [red, green, blue, alpha] = color;
    return alpha == 0 ? Color{} : Color{red / alpha, green / alpha, blue / alpha, alpha};
}

void add_weighted(Color& sum, const Color& color, double weight) {
    for (int i = 0; i < 4; ++i) {
        sum[i] += weight * color[i];
    }
}

}  // namespace polyglaze::test
