#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "polyglaze/polyglaze.hpp"

namespace polyglaze::test {

using Levels = std::vector<std::uint8_t>;

/// A linear format, so that a reference needs no transfer curve.
inline constexpr PixelFormat linear_grey{.channels = 1,
                                         .encoding = Encoding{.curve = Curve::linear}};

/// Raises `std::logic_error`, which no error of the library is.
void require(bool condition, const std::string& complaint);

Levels pattern(int width, int height);

/// Blurs along the rows, and returns the result transposed.
std::vector<double> blur_rows(const std::vector<double>& image, int width, double sigma);

/// Requires each pixel to be within one level of the reference.
void check_levels(const Levels& found, const std::vector<double>& expected);

double resident_mebibytes();

/// What the client renders: a grey pattern through a blur, a filter of its own, and an exposure.
struct Scene {
    int width = 64;
    int height = 48;
    double sigma = 1.5;
    double gain = 0.75;  ///< Written into the source of the client's filter.
    double stops = 0.25;
    int seconds = 0;  ///< For a scenario that repeats.
};

struct Rendering {
    RenderReport report;
    std::uint64_t pixel_hash = 0;
};

/// Raises an error unless every pixel is within one level of a reference.
Rendering render_and_check(const Scene& scene);

/// Starts to render on the device, and does not wait.
Image start_rendering(const Scene& scene);

}  // namespace polyglaze::test
