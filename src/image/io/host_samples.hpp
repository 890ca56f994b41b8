#pragma once

#include <memory>
#include <span>
#include <vector>

#include "image/io/tile_io.hpp"

// The types of sample that only the host holds. A device sees them as 32-bit floats.

namespace polyglaze::image {

/// What to do with an integer too large for floats to hold it and its neighbors.
enum class LargeIntegers { refuse, round };

/// Gives floats for the pixels of a source that are in `format`. It raises `limit_exceeded` for a
/// double beyond the range of floats.
std::shared_ptr<TileSource> source_as_floats(std::shared_ptr<TileSource> source,
                                             const PixelFormat& format,
                                             LargeIntegers large_integers);

/// Takes floats for a sink in `format`. It refuses large integers.
std::shared_ptr<TileSink> sink_from_floats(std::shared_ptr<TileSink> sink,
                                           const PixelFormat& format);

/// Doubles hold all such samples exactly. On the way back, integers are rounded and clamped.
std::vector<double> to_doubles(std::span<const std::byte> samples, SampleType type);
std::vector<std::byte> from_doubles(std::span<const double> values, SampleType type);

}  // namespace polyglaze::image
