// warp, and the filters that work out its matrix: affine, perspective and rotate.

#include <cmath>
#include <numbers>

#include "matrix.hpp"
#include "resampling.hpp"
#include "support.hpp"

namespace polyglaze::test {
namespace {

/// The parameters that all four share.
struct Sampling {
    std::string method = "linear";
    std::string outside = "background";
    Color background{};

    Arguments with(Arguments arguments) const {
        arguments.emplace_back("method", method);
        arguments.emplace_back("outside", outside);
        arguments.emplace_back("background", std::vector(background.begin(), background.end()));
        return arguments;
    }
};

std::vector<Sampling> every_sampling() {
    std::vector<Sampling> all;
    for (const char* method : {"nearest", "linear", "cubic"}) {
        all.push_back({method, "background"});
        all.push_back({method, "background", {0.7, 0.1, 0.3, 0.5}});
        all.push_back({method, "edge", {1, 1, 1, 1}});
    }
    return all;
}

Color interpolated(const Picture& source, double x, double y, const Sampling& sampling) {
    const auto pixel = [&](int column, int row) {
        const bool is_inside =
            column >= 0 && column < source.size().width && row >= 0 && row < source.size().height;
        return is_inside || sampling.outside == "edge" ? source.at(column, row)
                                                       : sampling.background;
    };
    const int column = static_cast<int>(std::floor(x));
    const int row = static_cast<int>(std::floor(y));
    if (sampling.method == "nearest") {
        return pixel(column, row);
    }
    Color sum{};
    for (int j = row - 2; j <= row + 2; ++j) {
        const double row_weight = interpolation_weight(sampling.method, j + 0.5 - y);
        for (int i = column - 2; row_weight != 0 && i <= column + 2; ++i) {
            const double weight = row_weight * interpolation_weight(sampling.method, i + 0.5 - x);
            add_weighted(sum, times_alpha(pixel(i, j)), weight);
        }
    }
    const int left = static_cast<int>(std::floor(x - 0.5));
    const int top = static_cast<int>(std::floor(y - 0.5));
    Range around;
    for (int corner = 0; corner < 4; ++corner) {
        around.include(times_alpha(pixel(left + corner % 2, top + corner / 2)));
    }
    return over_alpha(around.clamp(sum));
}

Picture warped(const Bitmap& source, const Matrix& to_source, Size size, const Sampling& sampling) {
    const Picture linear = reference::decode(source);
    return Picture(size, [&](int x, int y) {
        const auto [u, v, depth] = to_source * Triple{x + 0.5, y + 0.5, 1};
        return depth > 0 ? interpolated(linear, u / depth, v / depth, sampling)
                         : sampling.background;
    });
}

Matrix translation(double x, double y) {
    return Matrix::from_columns({1, 0, 0}, {0, 1, 0}, {x, y, 1});
}

/// The matrix from the rotated image, of the given size, back to the source.
Matrix turning_back(double degrees, Size source, Size size) {
    const double angle = degrees * std::numbers::pi / 180;
    // With y pointing down, a clockwise rotation takes the x axis toward the y axis.
    const Matrix turn = Matrix::from_columns({std::cos(angle), std::sin(angle), 0},
                                             {-std::sin(angle), std::cos(angle), 0}, {0, 0, 1});
    const Matrix forward = translation(size.width / 2.0, size.height / 2.0) * turn *
                           translation(-source.width / 2.0, -source.height / 2.0);
    return forward.inverse();
}

Size bounds_when_turned(Size size, double degrees) {
    const double cosine = std::abs(std::cos(degrees * std::numbers::pi / 180));
    const double sine = std::abs(std::sin(degrees * std::numbers::pi / 180));
    return {static_cast<int>(std::ceil(size.width * cosine + size.height * sine)),
            static_cast<int>(std::ceil(size.width * sine + size.height * cosine))};
}

// The matrices put no pixel's center on a border between pixels, where `nearest` may take either.
// Perspective is a program of its own for each method, so only `linear` is tested with it.
using Warp = FilterTest;
POLYGLAZE_DEVICE_SUITE(Warp);

TEST_P(Warp, ReadsWhereItsMatrixSays) {
    const Matrix matrix{{{{0.8713, 0.2291, -2.137}, {-0.1579, 1.1043, 0.713}, {0, 0, 1}}}};
    for (const Sampling& sampling : every_sampling()) {
        for (const Bitmap& source : samples()) {
            const Size size{source.size().width + 4, source.size().height + 2};
            const Image image =
                source.image().apply("warp", sampling.with({{"matrix", matrix.by_columns()},
                                                            {"width", size.width},
                                                            {"height", size.height}}));
            EXPECT_TRUE(gives_where_visible(image, warped(source, matrix, size, sampling)))
                << sampling.method << ", " << sampling.outside;
        }
    }
}

TEST_P(Warp, AffineTakesTheMatrixOfSvg) {
    const Matrix forward{{{{1.2137, -0.3319, 3.171}, {0.2473, 0.7911, -0.613}, {0, 0, 1}}}};
    const Argument matrix{"matrix", {1.2137, 0.2473, -0.3319, 0.7911, 3.171, -0.613}};
    for (const Sampling& sampling : every_sampling()) {
        for (const Bitmap& source : samples()) {
            const Size size{30, source.size().height};
            const Image image =
                source.image().apply("affine", sampling.with({matrix, {"width", 30}}));
            const Picture expected = warped(source, forward.inverse(), size, sampling);
            EXPECT_TRUE(gives_where_visible(image, expected))
                << sampling.method << ", " << sampling.outside;
        }
    }
}

TEST_P(Warp, RotateTurnsClockwiseAboutTheCenter) {
    for (const Sampling& sampling : every_sampling()) {
        for (const Bitmap& source : samples()) {
            const double angle = source.size().width % 2 == 0 ? 23.7 : -481.9;
            const Size size = bounds_when_turned(source.size(), angle);
            const Matrix back = turning_back(angle, source.size(), size);
            // The middle pixel's center may then lie on a border between source pixels.
            if (sampling.method == "nearest" && size.width % 2 == 1 && size.height % 2 == 1) {
                continue;
            }
            const Image image = source.image().apply("rotate", sampling.with({{"angle", angle}}));
            EXPECT_TRUE(gives_where_visible(image, warped(source, back, size, sampling)))
                << sampling.method << ", " << sampling.outside;
        }
    }
}

TEST_P(Warp, RotateCanKeepTheSize) {
    for (const double angle : {12.5, 90.0, 180.0}) {
        for (const Bitmap& source : samples()) {
            const Size size = source.size();
            const Image image =
                source.image().apply("rotate", {{"angle", angle}, {"expand", false}});
            const Picture expected = warped(source, turning_back(angle, size, size), size, {});
            EXPECT_TRUE(gives_where_visible(image, expected)) << angle;
        }
    }
}

TEST_P(Warp, PerspectiveFillsTheResultWithAQuadrilateral) {
    const Matrix result_corners =
        Matrix::from_basis({0, 0, 1}, {18, 0, 1}, {0, 20, 1}, {18, 20, 1});
    const Matrix source_corners =
        Matrix::from_basis({5.31, 2.17, 1}, {19.73, -1.41, 1}, {0.59, 21.3, 1}, {24.9, 28.7, 1});
    const Argument corners{"corners", {5.31, 2.17, 19.73, -1.41, 24.9, 28.7, 0.59, 21.3}};
    const Bitmap& source = samples().back();
    const Image image =
        source.image().apply("perspective", {corners, {"width", 18}, {"height", 20}});
    const Matrix to_source = source_corners * result_corners.inverse();
    EXPECT_TRUE(gives_where_visible(image, warped(source, to_source, {18, 20}, {})));
}

TEST_P(Warp, PerspectivePassesOnHowToSample) {
    const Matrix forward{{{{0.9173, 0.2291, -2.137}, {-0.1579, 0.8641, 4.713}, {0, 0, 1}}}};
    const Bitmap& source = samples().back();
    for (const Sampling& sampling : every_sampling()) {
        const Image image =
            source.image().apply("perspective", sampling.with({{"matrix", forward.by_columns()}}));
        const Picture expected = warped(source, forward.inverse(), source.size(), sampling);
        EXPECT_TRUE(gives_where_visible(image, expected))
            << sampling.method << ", " << sampling.outside;
    }
}

TEST_P(Warp, AnyMultipleOfAPerspectiveMatrixMeansTheSame) {
    const Matrix forward{{{{1.1, 0.2, -1.3}, {-0.1, 1.3, 0.7}, {0.011, 0.006, 1}}}};
    for (const double factor : {1.0, -1.0, 250.0, 1e-4}) {
        const Matrix multiple = forward * Matrix::diagonal({factor, factor, factor});
        for (const Bitmap& source : samples()) {
            const Image image =
                source.image().apply("perspective", {{"matrix", multiple.by_columns()}});
            const Picture expected = warped(source, forward.inverse(), source.size(), {});
            EXPECT_TRUE(gives_where_visible(image, expected)) << factor;
        }
    }
}

// The image is a floor that extends behind the viewer. That part must not show up in the sky.
TEST_P(Warp, BeyondTheHorizonLiesTheBackground) {
    const Matrix to_source{{{{0.2113, 0.5, -10.31}, {0, 1.0571, -15.71}, {0, 0.05, -0.6013}}}};
    const Size size{40, 36};
    const Bitmap& source = samples().back();
    const Sampling sampling{"linear", "background", {0.1, 0.3, 0.9, 1}};
    const Image image = source.image().apply(
        "perspective",
        sampling.with(
            {{"matrix", to_source.inverse().by_columns()}, {"width", 40}, {"height", 36}}));
    EXPECT_TRUE(gives(image, warped(source, to_source, size, sampling)));
}

TEST_P(Warp, AnOpaqueImageGainsTransparentCorners) {
    const Bitmap source = Bitmap::noise({20, 13}, rgb8);
    const Size size = bounds_when_turned(source.size(), 30);
    const Picture expected = warped(source, turning_back(30, source.size(), size), size, {});
    EXPECT_TRUE(gives_where_visible(source.image().apply("rotate", {{"angle", 30}}), expected));
}

}  // namespace
}  // namespace polyglaze::test
