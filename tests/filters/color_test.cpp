// Adjustments of each pixel's tone and color.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "colorimetry.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

class Adjustment : public FilterTest {
protected:
    using Change = std::function<Color(Color)>;

    void expect_on_light(const char* filter, const Arguments& arguments, const Change& change) {
        for (const Bitmap& source : samples()) {
            const Picture expected = reference::decode(source).map(change);
            EXPECT_TRUE(gives(source.image().apply(filter, arguments), expected));
        }
    }

    void expect_on_encoded(const char* filter, const Arguments& arguments, const Change& change) {
        for (const Bitmap& source : samples()) {
            const Picture expected = to_linear(stored(source).map(change));
            EXPECT_TRUE(gives(source.image().apply(filter, arguments), expected));
        }
    }

    static Change each_channel(const std::function<double(double)>& change) {
        return [change](Color c) { return Color{change(c[0]), change(c[1]), change(c[2]), c[3]}; };
    }
};
POLYGLAZE_DEVICE_SUITE(Adjustment);

/// A cubic Hermite spline with the slopes of Fritsch and Butland.
struct ToneCurve {
    std::vector<double> points;

    int last() const { return static_cast<int>(points.size()) / 2 - 1; }
    double x(int i) const { return points[2 * static_cast<std::size_t>(i)]; }
    double y(int i) const { return points[2 * static_cast<std::size_t>(i) + 1]; }
    double chord(int i) const { return (y(i + 1) - y(i)) / (x(i + 1) - x(i)); }

    double slope(int i) const {
        if (i == 0 || i == last()) {
            return chord(i == 0 ? 0 : i - 1);
        }
        return chord(i - 1) * chord(i) > 0 ? 2 / (1 / chord(i - 1) + 1 / chord(i)) : 0;
    }

    double operator()(double value) const {
        value = std::clamp(value, x(0), x(last()));
        int i = 0;
        while (value > x(i + 1)) {
            ++i;
        }
        const double width = x(i + 1) - x(i);
        const double t = (value - x(i)) / width;
        const double u = 1 - t;
        return u * u * ((1 + 2 * t) * y(i) + t * width * slope(i)) +
               t * t * ((1 + 2 * u) * y(i + 1) - u * width * slope(i + 1));
    }
};

/// Rodrigues's rotation about the axis of the greys, and then as much grey as restores luminance.
Color with_hue_turned(const Color& color, double degrees) {
    const double angle = degrees * std::numbers::pi / 180;
    const double mean = (color[0] + color[1] + color[2]) / 3;
    Color turned = color;
    for (int i = 0; i < 3; ++i) {
        const double sideways = (color[(i + 2) % 3] - color[(i + 1) % 3]) / std::numbers::sqrt3;
        turned[i] = mean + (color[i] - mean) * std::cos(angle) + sideways * std::sin(angle);
    }
    add_weighted(turned, {1, 1, 1, 0}, luma(color) - luma(turned));
    return turned;
}

/// Krystek's approximation of 1985.
Triple xyz_of_black_body(double t) {
    const double u = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t * t) /
                     (1 + 8.42420235e-4 * t + 7.08145163e-7 * t * t);
    const double v = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t * t) /
                     (1 - 2.89741816e-5 * t + 1.61456053e-7 * t * t);
    const double scale = 1 / (2 * u - 8 * v + 4);
    return xyz_of_chromaticity(3 * u * scale, 2 * v * scale);
}

/// In linear sRGB, from one white to another.
Matrix bradford_adaptation(const Triple& from, const Triple& to) {
    const Matrix cones{
        {{{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}}};
    const Matrix gains = Matrix::diagonal(cones * to) * Matrix::diagonal(cones * from).inverse();
    return (cones * srgb_to_xyz()).inverse() * gains * cones * srgb_to_xyz();
}

TEST_P(Adjustment, Invert) {
    expect_on_encoded("invert", {}, each_channel([](double value) { return 1 - value; }));
}

TEST_P(Adjustment, Levels) {
    for (const double gamma : {0.4, 1.0, 2.2}) {
        SCOPED_TRACE(gamma);
        const Arguments arguments{{"black", 0.11},
                                  {"white", 0.83},
                                  {"gamma", gamma},
                                  {"output_black", 0.9},
                                  {"output_white", 0.05}};
        expect_on_encoded("levels", arguments, each_channel([&](double value) {
                              const double share = std::clamp((value - 0.11) / 0.72, 0.0, 1.0);
                              return std::lerp(0.9, 0.05, std::pow(share, 1 / gamma));
                          }));
    }
    expect_on_encoded("levels", {}, std::identity());
}

// An editor's black point is a stored level, and a steep curve would magnify any rounding error
// above it.
TEST_P(Adjustment, LevelsTakesItsBlackPointToBlack) {
    Bitmap source({1, 1}, rgba8);
    for (int level = 1; level < 255; level += 7) {
        for (int channel = 0; channel < 4; ++channel) {
            source.set(0, 0, channel, level / 255.0);
        }
        const Image image =
            source.image().apply("levels", {{"black", level / 255.0}, {"gamma", 8}});
        EXPECT_EQ(render(image, rgba8).get(0, 0, 0), 0) << "level " << level;
    }
}

TEST_P(Adjustment, Contrast) {
    for (const double amount : {0.0, 0.5, 3.0}) {
        SCOPED_TRACE(amount);
        const auto change = [&](double value) { return std::lerp(0.4, value, amount); };
        expect_on_encoded("contrast", {{"amount", amount}, {"middle", 0.4}}, each_channel(change));
    }
}

TEST_P(Adjustment, Gamma) {
    for (const double gamma : {0.01, 0.45, 1.0, 2.2, 100.0}) {
        SCOPED_TRACE(gamma);
        const auto change = [&](double value) { return std::pow(value, 1 / gamma); };
        expect_on_encoded("gamma", {{"gamma", gamma}}, each_channel(change));
    }
}

TEST_P(Adjustment, Threshold) {
    for (const double level : {0.0, 0.31731, 0.70093, 1.5}) {
        SCOPED_TRACE(level);
        const auto step = [&](double value) { return value >= level ? 1.0 : 0.0; };
        expect_on_encoded("threshold", {{"level", level}, {"per_channel", true}},
                          each_channel(step));
        expect_on_encoded("threshold", {{"level", level}}, [&](Color color) {
            const double value = step(luma(color));
            return Color{value, value, value, color[3]};
        });
    }
}

TEST_P(Adjustment, AGreyReachesAThresholdOfItsOwnLevel) {
    Bitmap ramp({256, 1}, rgba8);
    for (int sample = 0; sample < 256 * 4; ++sample) {
        const int level = sample / 4;
        ramp.set(level, 0, sample % 4, level / 255.0);
    }
    for (int level = 1; level < 256; ++level) {
        const Image image = ramp.image().apply("threshold", {{"level", level / 255.0}});
        const Bitmap result = render(image, rgba8);
        ASSERT_EQ(result.get(level - 1, 0, 0), 0) << "level " << level;
        ASSERT_EQ(result.get(level, 0, 0), 1) << "level " << level;
    }
}

TEST_P(Adjustment, Curves) {
    ToneCurve longest;
    for (int i = 0; i < 32; ++i) {
        longest.points.push_back(i / 31.0);
        longest.points.push_back(0.5 + 0.4 * std::sin(i));
    }
    const ToneCurve line{{0.2, 0.9, 0.7, 0.1}};
    const ToneCurve with_plateau{{0, 0, 0.1, 0.4, 0.5, 0.4, 0.55, 0.9, 0.9, 1}};
    for (const ToneCurve& curve : {line, with_plateau, longest}) {
        SCOPED_TRACE(curve.points.size());
        expect_on_encoded("curves", {{"points", curve.points}}, each_channel(curve));
    }
    expect_on_encoded("curves", {}, std::identity());
}

TEST_P(Adjustment, CurvesOfOneChannel) {
    const ToneCurve curve{{0, 0.1, 0.25, 0.12, 0.75, 0.9, 1, 1}};
    const std::array names{"red", "green", "blue"};
    for (int channel = 0; channel < 3; ++channel) {
        SCOPED_TRACE(names[channel]);
        const Arguments arguments{{"points", curve.points}, {"channel", names[channel]}};
        expect_on_encoded("curves", arguments, [&](Color color) {
            color[channel] = curve(color[channel]);
            return color;
        });
    }
}

TEST_P(Adjustment, Grey) {
    expect_on_light("grey", {}, [](Color c) { return Color{luma(c), luma(c), luma(c), c[3]}; });
}

TEST_P(Adjustment, ColorMatrix) {
    const Matrix matrix{{{{0.9, 0.3, -0.1}, {0.05, 0.6, 0.2}, {-0.2, 0.4, 0.7}}}};
    const Arguments arguments{{"matrix", matrix.by_columns()}, {"offset", {0.02, -0.05, 0.1}}};
    expect_on_light("color_matrix", arguments, [&](Color color) {
        color = matrix.applied_to(color);
        add_weighted(color, {0.02, -0.05, 0.1, 0}, 1);
        return color;
    });
}

TEST_P(Adjustment, Hue) {
    for (const double angle : {0.0, 37.0, 120.0, -200.0, 360.0}) {
        SCOPED_TRACE(angle);
        expect_on_light("hue", {{"angle", angle}},
                        [&](Color color) { return with_hue_turned(color, angle); });
    }
}

TEST_P(Adjustment, WhiteBalanceByTemperature) {
    for (const double temperature : {2000.0, 4500.0, 6500.0, 15000.0}) {
        SCOPED_TRACE(temperature);
        const Matrix matrix =
            Matrix::diagonal({1, std::exp2(-0.3), 1}) *
            bradford_adaptation(xyz_of_black_body(temperature), xyz_of_black_body(6500));
        expect_on_light("white_balance", {{"temperature", temperature}, {"tint", 0.3}},
                        [&](Color color) { return matrix.applied_to(color); });
    }
}

TEST_P(Adjustment, WhiteBalanceByANeutralColor) {
    const Triple light = srgb_to_xyz() * Triple{0.5, 0.4, 0.2};
    const Matrix matrix = bradford_adaptation({light[0] / light[1], 1, light[2] / light[1]}, d65);
    expect_on_light("white_balance", {{"neutral", {0.5, 0.4, 0.2}}},
                    [&](Color color) { return matrix.applied_to(color); });
}

// The filter and its reference share this approximation, so check it against a standard illuminant.
TEST(BlackBodies, IncludeIlluminantA) {
    const Triple tungsten = xyz_of_black_body(2856);
    EXPECT_NEAR(tungsten[0], 1.09850, 0.003);
    EXPECT_NEAR(tungsten[2], 0.35585, 0.003);
}

}  // namespace
}  // namespace polyglaze::test
