#include "resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace polyglaze::test {
namespace {

double sinc(double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// Keys's cubic convolution, which with this `a` is Catmull and Rom's spline.
double keys(double x) {
    constexpr double a = -0.5;
    if (x <= 1) {
        return (a + 2) * x * x * x - (a + 3) * x * x + 1;
    }
    return x < 2 ? a * (x * x * x - 5 * x * x + 8 * x - 4) : 0;
}

}  // namespace

double interpolation_weight(std::string_view method, double distance) {
    const double x = std::abs(distance);
    if (method == "lanczos") {
        return x < 3 ? sinc(x) * sinc(x / 3) : 0;
    }
    return method == "cubic" ? keys(x) : std::max(1 - x, 0.0);
}

void Range::include(const Color& color) {
    for (std::size_t i = 0; i < color.size(); ++i) {
        low_[i] = std::min(low_[i], color[i]);
        high_[i] = std::max(high_[i], color[i]);
    }
}

Color Range::clamp(Color color) const {
    for (std::size_t i = 0; i < color.size(); ++i) {
        color[i] = std::clamp(color[i], low_[i], high_[i]);
    }
    return color;
}

}  // namespace polyglaze::test
