// crop, flip, pad and rotations by right angles, which move pixels without changing them.

#include <algorithm>

#include "support.hpp"

namespace polyglaze::test {
namespace {

using Moving = FilterTest;
POLYGLAZE_DEVICE_SUITE(Moving);

struct Position {
    int x = 0;
    int y = 0;
};

Bitmap moved(const Bitmap& source, Size size, const std::function<Position(int, int)>& origin_of) {
    Bitmap result(size, source.format());
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            const Position origin = origin_of(x, y);
            for (int channel = 0; channel < source.format().channels; ++channel) {
                result.set(x, y, channel, source.get(origin.x, origin.y, channel));
            }
        }
    }
    return result;
}

Bitmap cropped(const Bitmap& source, Position corner, Size size) {
    return moved(source, size, [&](int x, int y) { return Position{corner.x + x, corner.y + y}; });
}

Bitmap flipped(const Bitmap& source, std::string_view direction) {
    const Size size = source.size();
    if (direction == "diagonal") {
        return moved(source, {size.height, size.width}, [](int x, int y) {
            return Position{y, x};
        });
    }
    return moved(source, size, [&](int x, int y) {
        return Position{direction == "vertical" ? x : size.width - 1 - x,
                        direction == "horizontal" ? y : size.height - 1 - y};
    });
}

Bitmap turned_clockwise(Bitmap bitmap, int degrees) {
    for (int turn = 0; turn < (degrees + 3600) / 90 % 4; ++turn) {
        bitmap = flipped(flipped(bitmap, "diagonal"), "horizontal");
    }
    return bitmap;
}

int brought_inside(int index, int length, std::string_view mode) {
    while (index < 0 || index >= length) {
        if (mode == "mirror") {
            index = index < 0 ? -1 - index : 2 * length - 1 - index;
        } else if (mode == "repeat") {
            index += index < 0 ? length : -length;
        } else {
            index = std::clamp(index, 0, length - 1);
        }
    }
    return index;
}

struct Border {
    int left = 0;
    int top = 0;
    int right = 0;
    int bottom = 0;

    Size around(Size size) const { return {left + size.width + right, top + size.height + bottom}; }
};

Bitmap padded(const Bitmap& source, const Border& border, std::string_view mode) {
    return moved(source, border.around(source.size()), [&](int x, int y) {
        return Position{brought_inside(x - border.left, source.size().width, mode),
                        brought_inside(y - border.top, source.size().height, mode)};
    });
}

testing::AssertionResult identical(const Bitmap& actual, const Bitmap& expected) {
    if (actual.size().width != expected.size().width) {
        return testing::AssertionFailure()
               << "the width is " << actual.size().width << ", not " << expected.size().width;
    }
    return same_bytes(actual, expected);
}

TEST_P(Moving, CropTakesItsRectangle) {
    for (const Bitmap& source : samples()) {
        const auto [width, height] = source.size();
        const Position corner{width / 3, height / 2};
        const Size size{(width + 1) / 2, (height + 2) / 3};
        const Image middle = source.image().apply(
            "crop",
            {{"x", corner.x}, {"y", corner.y}, {"width", size.width}, {"height", size.height}});
        EXPECT_TRUE(identical(render_twice(middle), cropped(source, corner, size)));

        const Image rest = source.image().apply("crop", {{"x", corner.x}, {"y", corner.y}});
        const Size remaining{width - corner.x, height - corner.y};
        EXPECT_TRUE(identical(render_twice(rest), cropped(source, corner, remaining)));
        EXPECT_TRUE(identical(render_twice(source.image().apply("crop")), source));
    }
}

TEST_P(Moving, FlipMirrorsInEachDirection) {
    for (const char* direction : {"horizontal", "vertical", "both", "diagonal"}) {
        for (const Bitmap& source : samples()) {
            const Image image = source.image().apply("flip", {{"direction", direction}});
            EXPECT_TRUE(identical(render_twice(image), flipped(source, direction))) << direction;
        }
    }
}

TEST_P(Moving, RightAnglesAreExact) {
    for (const int angle : {0, 90, 180, 270, 360, -90, -180, 450, -3510}) {
        for (const Bitmap& source : samples()) {
            const Image image = source.image().apply("rotate", {{"angle", angle}});
            EXPECT_TRUE(identical(render_twice(image), turned_clockwise(source, angle))) << angle;
        }
    }
}

TEST_P(Moving, ASquareTurnsExactlyInPlace) {
    const Bitmap source = noise_with_extremes({19, 19}, rgba8, 1);
    const Image image = source.image().apply("rotate", {{"expand", false}, {"method", "cubic"}});
    EXPECT_TRUE(identical(render_twice(image), turned_clockwise(source, 90)));
}

// The border is several times as wide as the smallest images.
TEST_P(Moving, PadContinuesTheImage) {
    for (const char* mode : {"edge", "mirror", "repeat"}) {
        for (const Bitmap& source : samples()) {
            const Image even = source.image().apply("pad", {{"mode", mode}, {"margin", 7}});
            EXPECT_TRUE(identical(render_twice(even), padded(source, {7, 7, 7, 7}, mode))) << mode;

            const Image uneven = source.image().apply(
                "pad", {{"mode", mode}, {"margin", 3}, {"left", 0}, {"right", 16}, {"top", 11}});
            EXPECT_TRUE(identical(render_twice(uneven), padded(source, {0, 11, 16, 3}, mode)))
                << mode;
        }
    }
}

TEST_P(Moving, PadFillsWithAColorInLinearLight) {
    const Color color{0.2, 0.5, 0.03, 0.6};
    const Border border{2, 2, 2, 5};
    for (const Bitmap& source : samples()) {
        const Size size = source.size();
        const Picture inner = reference::decode(source);
        const Picture expected(border.around(size), [&](int x, int y) {
            x -= border.left;
            y -= border.top;
            const bool is_inside = x >= 0 && x < size.width && y >= 0 && y < size.height;
            return is_inside ? inner.at(x, y) : color;
        });
        const Image image = source.image().apply(
            "pad",
            {{"mode", "constant"}, {"margin", 2}, {"bottom", 5}, {"color", {0.2, 0.5, 0.03, 0.6}}});
        const Bitmap result = render_twice(image);
        EXPECT_TRUE(matches(result, expected));
        EXPECT_TRUE(identical(cropped(result, {border.left, border.top}, size), source));
    }
}

TEST_P(Moving, FloatsKeepEveryBit) {
    Bitmap source = noise_with_extremes({19, 14}, rgba32f, 1);
    source.set(5, 5, 0, -3.75e12);
    source.set(6, 5, 1, 1e-20);
    source.set(7, 5, 3, 2.5);
    const Image image = source.image()
                            .apply("crop", {{"x", 2}, {"y", 1}})
                            .apply("flip")
                            .apply("rotate")
                            .apply("pad", {{"margin", 3}});
    const Bitmap inner = flipped(cropped(source, {2, 1}, {17, 13}), "horizontal");
    const Bitmap expected = padded(turned_clockwise(inner, 90), {3, 3, 3, 3}, "edge");
    EXPECT_TRUE(identical(render_twice(image, rgba32f), expected));
}

}  // namespace
}  // namespace polyglaze::test
