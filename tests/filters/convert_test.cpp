// Conversions between color spaces, and between kinds of alpha.

#include "colorimetry.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

using Convert = FilterTest;
POLYGLAZE_DEVICE_SUITE(Convert);

struct Space {
    std::string name;
    bool full_range = false;

    VideoCoding coding() const { return {name == "ycbcr601" ? 601 : 709, full_range}; }

    Picture from_light(const Picture& light) const {
        if (name == "p3") {
            return to_encoded(transformed(light, srgb_to_display_p3()));
        }
        if (name == "xyz") {
            return transformed(light, srgb_to_xyz());
        }
        if (name == "lab") {
            return transformed(light, srgb_to_xyz()).map(xyz_to_lab).map([](Color lab) {
                return Color{lab[0] / 100, (lab[1] + 128) / 255, (lab[2] + 128) / 255, lab[3]};
            });
        }
        if (name == "hsv") {
            return to_encoded(light).map(rgb_to_hsv);
        }
        if (name.starts_with("ycbcr")) {
            return to_encoded(light).map([&](Color color) { return coding().encode(color); });
        }
        return light;
    }

    Picture to_light(const Picture& values) const {
        if (name == "p3") {
            return transformed(to_linear(values), srgb_to_display_p3().inverse());
        }
        if (name == "xyz") {
            return transformed(values, srgb_to_xyz().inverse());
        }
        if (name == "lab") {
            const Picture lab = values.map([](Color c) {
                return Color{100 * c[0], 255 * c[1] - 128, 255 * c[2] - 128, c[3]};
            });
            return transformed(lab.map(lab_to_xyz), srgb_to_xyz().inverse());
        }
        if (name == "hsv") {
            return to_linear(values.map(hsv_to_rgb));
        }
        if (name.starts_with("ycbcr")) {
            return to_linear(values.map([&](Color color) { return coding().decode(color); }));
        }
        return values;
    }

    static Picture transformed(const Picture& picture, const Matrix& matrix) {
        return picture.map([&](Color color) { return matrix.applied_to(color); });
    }
};

const std::vector<Space> spaces{{"linear"},        {"p3"},       {"xyz"},      {"lab"},
                                {"hsv"},           {"ycbcr601"}, {"ycbcr709"}, {"ycbcr601", true},
                                {"ycbcr709", true}};

Image converted(const Image& image, const char* direction, const Space& space) {
    return image.apply("convert", {{direction, space.name}, {"full_range", space.full_range}});
}

TEST_P(Convert, ToEachSpace) {
    for (const Space& space : spaces) {
        for (const Bitmap& source : samples()) {
            const Picture expected = space.from_light(reference::decode(source));
            EXPECT_TRUE(gives(converted(source.image(), "to", space), expected, data8))
                << space.name;
        }
    }
}

// A file does not say that it holds Lab, so the source claims to be sRGB.
TEST_P(Convert, FromEachSpace) {
    for (const Space& space : spaces) {
        for (const Bitmap& source : samples()) {
            const Picture expected = space.to_light(stored(source));
            EXPECT_TRUE(gives(converted(source.image(), "from", space), expected)) << space.name;
        }
    }
}

TEST_P(Convert, BetweenTwoSpacesWithoutClippingToSrgb) {
    for (const auto& [from, to] : {std::pair{"lab", "xyz"}, {"p3", "lab"}, {"hsv", "ycbcr709"}}) {
        for (const Bitmap& source : samples()) {
            const Image image = source.image().apply("convert", {{"from", from}, {"to", to}});
            const Picture expected = Space{to}.from_light(Space{from}.to_light(stored(source)));
            EXPECT_TRUE(gives(image, expected, data8)) << from << " to " << to;
        }
    }
}

TEST_P(Convert, ARoundTripGivesTheSameBytes) {
    for (const Space& space : spaces) {
        for (const Bitmap& source : samples()) {
            const Image back = converted(converted(source.image(), "to", space), "from", space);
            EXPECT_TRUE(same_bytes(render_twice(back), source)) << space.name;
        }
    }
}

TEST_P(Convert, PremultiplyScalesTheStoredValues) {
    for (const Bitmap& source : samples()) {
        const Picture expected = stored(source).map(times_alpha);
        EXPECT_TRUE(gives(source.image().apply("premultiply"), expected, data8));
    }
}

TEST_P(Convert, UnpremultiplyDividesTheStoredValues) {
    for (const Bitmap& source : samples()) {
        const Picture expected = to_linear(stored(source).map(over_alpha));
        EXPECT_TRUE(gives(source.image().apply("unpremultiply"), expected));
    }
}

TEST_P(Convert, PremultiplyAndBackLosesOnlyTheColorOfTransparentPixels) {
    for (const Bitmap& source : samples()) {
        const Image back = source.image().apply("premultiply").apply("unpremultiply");
        const Picture expected =
            reference::decode(source).map([](Color c) { return c[3] == 0 ? Color{} : c; });
        EXPECT_TRUE(gives(back, expected));
    }
}

}  // namespace
}  // namespace polyglaze::test
