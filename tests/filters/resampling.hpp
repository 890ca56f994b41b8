#pragma once

#include <limits>
#include <string_view>

#include "reference.hpp"

namespace polyglaze::test {

/// The weight of a pixel at a distance, for the method `linear`, `cubic` or `lanczos`.
double interpolation_weight(std::string_view method, double distance);

/// The least and the greatest of each channel of some colors.
class Range {
public:
    void include(const Color& color);
    Color clamp(Color color) const;

private:
    static constexpr double infinity = std::numeric_limits<double>::infinity();

    Color low_{infinity, infinity, infinity, infinity};
    Color high_{-infinity, -infinity, -infinity, -infinity};
};

}  // namespace polyglaze::test
