#pragma once

#include <functional>
#include <vector>

#include "image/graph/apply/arguments.hpp"
#include "image/graph/apply/conventions.hpp"

namespace polyglaze::image {

using ApplyFilter = std::function<ImageValue(const ImageValue&, const std::vector<Argument>&)>;

/// Applies a filter that treats alpha specially to an image whose last channel is a band: once to
/// the other channels, and once to that band as grey. The bands of further inputs go with it.
ImageValue apply_to_bands(const ApplyFilter& apply_filter, const Conventions& conventions,
                          const ImageValue& first, const std::vector<Argument>& arguments);

}  // namespace polyglaze::image
