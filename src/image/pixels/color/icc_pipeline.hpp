#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "image/pixels/color/lcms.hpp"
#include "image/pixels/color/transform.hpp"

// Converts the lookup tables of an ICC profile to operations.

namespace polyglaze::color {

/// Samples curves into a table, and returns the operation that looks them up. `curve` is given a
/// channel and a value from 0 to 1. With fewer than four channels, alpha passes unchanged.
Operation tabulate_curves(const std::shared_ptr<Table>& table, std::size_t channels,
                          const std::function<double(std::size_t, double)>& curve);

enum class Direction { to_linear, from_linear };

/// The stages that LittleCMS applies between a profile's values and XYZ, with the matrix between
/// XYZ and linear sRGB added at that end. Returns nullopt if the profile lacks that direction.
std::optional<Transform> pipeline_of(std::string_view profile, Direction direction);

}  // namespace polyglaze::color
