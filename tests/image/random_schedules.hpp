#pragma once

#include <random>

#include "image/graph/image_value.hpp"
#include "image/plan/schedule.hpp"

// Random graphs and random valid schedules, for property tests with and without a device.

namespace polyglaze::image::test {

/// Applies `steps` random filters to plain data of whole numbers from 0 to 250. Their results are
/// such numbers too, which floats and halves hold exactly, so every schedule gives the same bytes.
ImageValue random_graph(const ImageValue& source, int steps, std::mt19937& random);

/// Starts from the unfused schedule, and keeps those of many random changes that leave it valid.
Schedule random_schedule(const GraphShape& shape, const hal::Description& device,
                         std::mt19937& random);

}  // namespace polyglaze::image::test
