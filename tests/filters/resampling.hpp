#pragma once

#include <string_view>

namespace polyglaze::test {

/// The weight of a pixel at a distance, for the method `linear`, `cubic` or `lanczos`.
double interpolation_weight(std::string_view method, double distance);

}  // namespace polyglaze::test
