// Filters of each pixel's neighbors: box, convolve, median, erode, dilate, bilateral and sobel.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support.hpp"

namespace polyglaze::test {
namespace {

using Neighborhood = FilterTest;
POLYGLAZE_DEVICE_SUITE(Neighborhood);

/// Row by row.
struct Weights {
    int width = 1;
    std::vector<double> values;

    static Weights product(const std::vector<double>& across, const std::vector<double>& down) {
        Weights weights{static_cast<int>(across.size()), {}};
        for (const double row : down) {
            for (const double column : across) {
                weights.values.push_back(row * column);
            }
        }
        return weights;
    }

    /// The weighted sum of the pixels around one.
    Color around(const Picture& source, int x, int y) const {
        const int count = static_cast<int>(values.size());
        Color sum{};
        for (int i = 0; i < count; ++i) {
            const int row = y + i / width - count / width / 2;
            add_weighted(sum, source.at(x + i % width - width / 2, row), values[i]);
        }
        return sum;
    }

    double total() const { return std::accumulate(values.begin(), values.end(), 0.0); }
};

Picture convolved(const Bitmap& source, const Weights& weights, bool normalized) {
    Weights sizes = weights;
    for (double& value : sizes.values) {
        value = std::abs(value);
    }
    const Picture weighted = reference::decode(source).map(times_alpha);
    return Picture(source.size(), [&](int x, int y) {
        Color color{};
        add_weighted(color, weights.around(weighted, x, y), normalized ? 1 / weights.total() : 1);
        color[3] = sizes.around(weighted, x, y)[3] / sizes.total();
        return over_alpha(color);
    });
}

/// For each channel, the value at the fraction `share` of the sorted values in a square around the
/// pixel.
Picture ranked(const Bitmap& source, int radius, double share) {
    const Picture weighted = stored(source).map(times_alpha);
    const int side = 2 * radius + 1;
    std::vector<double> values(static_cast<std::size_t>(side) * side);
    return to_linear(Picture(source.size(), [&](int x, int y) {
        Color color{};
        for (int channel = 0; channel < 4; ++channel) {
            for (int i = 0; i < side * side; ++i) {
                values[i] = weighted.at(x + i % side - radius, y + i / side - radius)[channel];
            }
            std::ranges::sort(values);
            color[channel] = values[std::lround(share * (side * side - 1))];
        }
        return over_alpha(color);
    }));
}

struct Bilateral {
    double sigma = 0;
    double color_sigma = 0;
    int radius = 0;

    double weight(const Color& center, const Color& other, double distance) const {
        double difference = 0;
        for (int i = 0; i < 3; ++i) {
            difference += std::abs(other[i] - center[i]);
        }
        return std::exp(-0.5 * std::pow(distance / sigma, 2)) *
               std::exp(-0.5 * std::pow(difference / color_sigma, 2));
    }

    Color smoothed(const Picture& source, int x, int y) const {
        const Color& center = source.at(x, y);
        Color sum{};
        for (int j = -radius; j <= radius; ++j) {
            for (int i = -radius; i <= radius; ++i) {
                if (i * i + j * j <= radius * radius) {
                    const Color& other = source.at(x + i, y + j);
                    add_weighted(sum, times_alpha(other), weight(center, other, std::hypot(i, j)));
                }
            }
        }
        Color color = over_alpha(sum);
        color[3] = center[3];
        return color;
    }

    Picture applied_to(const Bitmap& source) const {
        const Picture encoded = stored(source);
        return to_linear(
            Picture(source.size(), [&](int x, int y) { return smoothed(encoded, x, y); }));
    }
};

Picture sobel_of(const Bitmap& source, std::string_view direction) {
    const Weights across = Weights::product({-1, 0, 1}, {0.25, 0.5, 0.25});
    const Weights down = Weights::product({0.25, 0.5, 0.25}, {-1, 0, 1});
    const Picture weighted = stored(source).map(times_alpha);
    return to_linear(Picture(source.size(), [&](int x, int y) {
        const Color slope_x = across.around(weighted, x, y);
        const Color slope_y = down.around(weighted, x, y);
        Color color = direction == "across" ? slope_x : slope_y;
        for (int i = 0; direction == "both" && i < 3; ++i) {
            color[i] = std::hypot(slope_x[i], slope_y[i]);
        }
        color[3] = weighted.at(x, y)[3];
        return color;
    }));
}

TEST_P(Neighborhood, BoxIsTheMeanOfASquare) {
    for (const int radius : {1, 2}) {
        const std::vector<double> ones(2 * radius + 1, 1);
        for (const Bitmap& source : samples()) {
            const Picture expected = convolved(source, Weights::product(ones, ones), true);
            EXPECT_TRUE(gives(source.image().apply("box", {{"radius", radius}}), expected))
                << "radius " << radius;
        }
    }
}

TEST_P(Neighborhood, ConvolveLaysItsWeightsAsTheyAreWritten) {
    const Weights square{3, {-2, -1, 0, -1, 1, 1.5, 0, 1, 2}};
    const Weights wide{5, {1, 0, 2, 0, 0, -1, 3, 4, 0, 1, 0, 0, 5, -2, 1}};
    for (const Bitmap& source : samples()) {
        const Image embossed = source.image().apply("convolve", {{"weights", square.values}});
        EXPECT_TRUE(gives(embossed, convolved(source, square, false)));

        const Image normalized = source.image().apply(
            "convolve", {{"weights", wide.values}, {"width", 5}, {"normalized", true}});
        EXPECT_TRUE(gives(normalized, convolved(source, wide, true)));
    }
}

TEST_P(Neighborhood, ASeparableConvolutionIsThatOfTheProduct) {
    const std::vector<double> across{0.1, -0.2, 0.6, 0.3, 0.4};
    const std::vector<double> down{0.7, 0.3, -0.15};
    for (const Bitmap& source : samples()) {
        for (const bool normalized : {false, true}) {
            const Image image = source.image().apply(
                "convolve", {{"across", across}, {"down", down}, {"normalized", normalized}});
            EXPECT_TRUE(
                gives(image, convolved(source, Weights::product(across, down), normalized)));
        }
        const Image columns_only = source.image().apply("convolve", {{"down", down}});
        EXPECT_TRUE(gives(columns_only, convolved(source, {1, down}, false)));
    }
}

TEST_P(Neighborhood, MedianIsTheMiddleOfTheSortedValues) {
    for (const int radius : {1, 2, 3}) {
        for (const Bitmap& source : samples()) {
            const Image image = source.image().apply("median", {{"radius", radius}});
            EXPECT_TRUE(gives(image, ranked(source, radius, 0.5))) << "radius " << radius;
        }
    }
}

TEST_P(Neighborhood, MedianEndsWhereHalfAValueIsTooSmallForAFloat) {
    const Bitmap source = Bitmap::noise({8, 8}, data32f);
    const Filter shrink = Filter::from_source(
        "vec4 mainColor(vec4 c) { return vec4(1.2e-38 * (1.0 + 0.9 * c.rgb), 1); }");
    const Bitmap result =
        render(source.image().apply(shrink).apply("median", {{"radius", 3}}), data32f);
    EXPECT_LT(result.get(4, 4, 0), 3e-38);
}

TEST_P(Neighborhood, ErodeAndDilateAreTheMinimumAndTheMaximum) {
    for (const int radius : {1, 2}) {
        for (const Bitmap& source : samples()) {
            const Arguments arguments{{"radius", radius}};
            EXPECT_TRUE(gives(source.image().apply("erode", arguments), ranked(source, radius, 0)));
            EXPECT_TRUE(
                gives(source.image().apply("dilate", arguments), ranked(source, radius, 1)));
        }
    }
}

TEST_P(Neighborhood, BilateralWeighsDistanceAndDifference) {
    for (const Bitmap& source : samples()) {
        const Image by_default = source.image().apply("bilateral");
        EXPECT_TRUE(gives_where_visible(by_default, Bilateral{2, 0.1, 4}.applied_to(source)));

        const Image loose = source.image().apply(
            "bilateral", {{"sigma", 3.5}, {"color_sigma", 0.8}, {"radius", 5}});
        EXPECT_TRUE(gives_where_visible(loose, Bilateral{3.5, 0.8, 5}.applied_to(source)));
    }
}

TEST_P(Neighborhood, SobelGivesEachSlope) {
    for (const char* direction : {"both", "across", "down"}) {
        for (const Bitmap& source : samples()) {
            const Image image = source.image().apply("sobel", {{"direction", direction}});
            EXPECT_TRUE(gives(image, sobel_of(source, direction))) << direction;
        }
    }
}

TEST_P(Neighborhood, ARadiusOfZeroChangesNothing) {
    for (const char* filter : {"box", "median", "erode", "dilate"}) {
        for (const Bitmap& source : samples()) {
            const Image image = source.image().apply(filter, {{"radius", 0}});
            EXPECT_TRUE(same_bytes(render_twice(image), source)) << filter;
        }
    }
}

}  // namespace
}  // namespace polyglaze::test
