#pragma once

#include <cmath>
#include <string_view>

#include "reference.hpp"

namespace polyglaze::test {

/// The weight of a pixel at a distance, for the method `linear`, `cubic` or `lanczos`.
double interpolation_weight(std::string_view method, double distance);

/// The least and the greatest of each channel of some colours.
class Range {
public:
    void include(const Color& color);
    Color clamp(Color color) const;

private:
    Color low_{INFINITY, INFINITY, INFINITY, INFINITY};
    Color high_{-INFINITY, -INFINITY, -INFINITY, -INFINITY};
};

}  // namespace polyglaze::test
