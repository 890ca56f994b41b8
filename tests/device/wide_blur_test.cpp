// What `blur` promises where it is an approximation, which it computes on a coarse grid.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "harness.hpp"

namespace polyglaze::test {
namespace {

using WideBlur = DeviceTest;
POLYGLAZE_DEVICE_SUITE(WideBlur);

Image widely_blurred(const Bitmap& source, double sigma) {
    return source.image().apply("blur", {{"sigma", sigma}});
}

int radius_of_blur(double sigma) {
    return static_cast<int>(std::ceil(3 * sigma));
}

int reach_of_wide_blur(double sigma) {
    return static_cast<int>(std::ceil(3.5 * sigma));
}

/// A bitmap whose samples are `sample(x, y, channel)`.
Bitmap bitmap_from(Size size, const PixelFormat& format,
                   const std::function<double(int, int, int)>& sample) {
    Bitmap bitmap(size, format);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            for (int channel = 0; channel < format.channels; ++channel) {
                bitmap.set(x, y, channel, sample(x, y, channel));
            }
        }
    }
    return bitmap;
}

/// The exact weights, for the offsets from `-reach` to `reach`.
std::vector<double> cut_gaussian(double sigma, int reach) {
    std::vector<double> weights;
    double total = 0;
    for (int offset = -reach; offset <= reach; ++offset) {
        const bool is_inside = std::abs(offset) <= radius_of_blur(sigma);
        weights.push_back(is_inside ? std::exp(-0.5 * std::pow(offset / sigma, 2)) : 0);
        total += weights.back();
    }
    for (double& weight : weights) {
        weight /= total;
    }
    return weights;
}

// A pixel's weights depend on its phase: where it lies between two points of the grid. So the input
// is a row with one impulse at each phase.
TEST_P(WideBlur, KeepsItsStatedErrorAtEveryPhase) {
    for (const double sigma : {10.67, 11.3, 15.0, 15.3, 20.0, 20.3, 33.3, 170.3}) {
        const int spacing = std::min(radius_of_blur(sigma) / 15, 32);
        const int reach = reach_of_wide_blur(sigma);
        const int period = (2 * reach / spacing + 1) * spacing + 1;
        const std::vector<double> exact = cut_gaussian(sigma, reach);

        // The grid lies differently in images of odd and even widths.
        const int width = spacing * period / 2 * 2 + 2 + radius_of_blur(sigma) % 2;
        const Bitmap impulses = bitmap_from(
            {width, 1}, data32f, [&](int x, int, int) { return x % period == reach + 1 ? 1 : 0; });
        const Bitmap responses = render(widely_blurred(impulses, sigma), data32f);
        for (int phase = 0; phase < spacing; ++phase) {
            double sum_of_errors = 0;
            double error_at_edge = 0;
            for (int tap = 0; tap <= 2 * reach; ++tap) {
                const int impulse = (phase + tap) % spacing * period + reach + 1;
                const double weight = responses.get(impulse + reach - tap, 0, 3);
                ASSERT_GE(weight, 0) << "sigma " << sigma;
                sum_of_errors += std::abs(weight - exact[tap]);
                error_at_edge += weight - exact[tap];
                ASSERT_LT(std::abs(error_at_edge), 0.0003) << "sigma " << sigma;
            }
            // An input's error is at most its range times half this sum, along each axis.
            EXPECT_LT(sum_of_errors, 0.005) << "sigma " << sigma;
        }
    }
}

// The sRGB curve magnifies any error in the kernel's tail.
TEST_P(WideBlur, OfAHardEdgeMatchesNearBlack) {
    for (const Size size : {Size{330, 2}, Size{1, 331}}) {
        const Bitmap edge = bitmap_from(size, rgba8, [](int x, int y, int channel) {
            return std::max(x, y) < 100 || channel == 3 ? 1 : 0;
        });
        for (const double sigma : {10.7, 23.0, 70.0}) {
            EXPECT_TRUE(matches(render(widely_blurred(edge, sigma), rgba8),
                                reference::blur(reference::decode(edge), sigma)))
                << "sigma " << sigma;
        }
    }
}

TEST_P(WideBlur, KeepsAFadingColorAndEndsAtItsReach) {
    const Bitmap edge = bitmap_from({360, 2}, rgba8, [](int x, int, int) { return x < 100; });
    for (const double sigma : {10.7, 23.0, 70.0}) {
        const Bitmap result = render(widely_blurred(edge, sigma), rgba8);
        const Picture exact = reference::blur(reference::decode(edge), sigma);
        for (int x = 0; x < edge.size().width; ++x) {
            ASSERT_NEAR(result.get(x, 0, 3), exact.at(x, 0)[3], 0.6 / 255) << sigma << " at " << x;
            if (x < 100 + radius_of_blur(sigma)) {
                ASSERT_EQ(result.get(x, 0, 0), 1) << sigma << " at " << x;
            } else if (x >= 100 + reach_of_wide_blur(sigma)) {
                ASSERT_EQ(result.get(x, 0, 0), 0) << sigma << " at " << x;
            }
        }
    }
}

// Nearly half of an edge pixel's weight is that of its own repetitions.
TEST_P(WideBlur, RepeatsTheOutermostPixels) {
    for (const Size size : {Size{2, 3}, Size{37, 40}, Size{42, 39}}) {
        const Bitmap frame = bitmap_from(size, rgba8, [&](int x, int y, int channel) {
            const bool is_outermost =
                x == 0 || y == 0 || x == size.width - 1 || y == size.height - 1;
            return channel == 3 || is_outermost == (channel == 0);
        });
        for (const double sigma : {11.0, 20.0, 26.0}) {
            EXPECT_TRUE(matches(render(widely_blurred(frame, sigma), rgba8),
                                reference::blur(reference::decode(frame), sigma)))
                << "sigma " << sigma;
        }
    }
}

TEST_P(WideBlur, KeepsASymmetricImageSymmetric) {
    for (const Size size : {Size{61, 46}, Size{64, 43}}) {
        const Bitmap noise = Bitmap::noise(size, data32f);
        const auto mirrored = [&](const Bitmap& bitmap) {
            return [&](int x, int y, int channel) {
                return bitmap.get(std::min(x, size.width - 1 - x), std::min(y, size.height - 1 - y),
                                  channel);
            };
        };
        const Bitmap source = bitmap_from(size, data32f, mirrored(noise));
        for (const double sigma : {15.0, 20.0}) {
            const Bitmap result = render(widely_blurred(source, sigma), data32f);
            for (int pixel = 0; pixel < size.width * size.height; ++pixel) {
                const int x = pixel % size.width;
                const int y = pixel / size.width;
                ASSERT_NEAR(result.get(x, y, 0), mirrored(result)(x, y, 0), 1e-6) << sigma;
            }
        }
    }
}

TEST_P(WideBlur, SpreadsAnInfinityOnlyWithinItsReach) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    for (const int width : {200, 201}) {
        const Bitmap source = bitmap_from({width, 1}, data32f, [&](int x, int, int channel) {
            return x == 100 && channel == 0 ? infinity : 1;
        });
        const Bitmap result = render(widely_blurred(source, 20), data32f);
        for (int x = 0; x < width; ++x) {
            const double found = result.get(x, 0, 0);
            const bool may_be_infinite = std::abs(x - 100) <= reach_of_wide_blur(20);
            const bool may_be_finite = std::abs(x - 100) > radius_of_blur(20);
            ASSERT_TRUE(found == infinity ? may_be_infinite
                                          : may_be_finite && std::abs(found - 1) < 1e-6)
                << found << " at " << x;
        }
    }
}

TEST_P(WideBlur, DoesNotDependOnTheTiling) {
    const Bitmap source = Bitmap::noise({150, 131}, data32f);
    for (const double sigma : {11.0, 15.0}) {
        const Image blurred = widely_blurred(source, sigma);
        const Bitmap whole = render(blurred, data32f);
        EXPECT_TRUE(same_bytes(render(blurred, data32f, {.max_tile_edge = 61}), whole));
        EXPECT_GT(report().tiles, 1U);
    }
}

}  // namespace
}  // namespace polyglaze::test
