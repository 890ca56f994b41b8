#pragma once

#include <memory>

#include "image/ports.hpp"

// The types of sample that only the host holds. A device sees them as 32-bit floats.

namespace polyglaze::image {

/// What to do with an integer too large for floats to hold it and its neighbours.
enum class LargeIntegers { refuse, round };

/// Gives floats for the pixels of a feed that are in `format`. It raises `limit_exceeded` for a
/// double beyond the range of floats.
std::shared_ptr<Feed> feed_as_floats(std::shared_ptr<Feed> feed, const PixelFormat& format,
                                     LargeIntegers large_integers);

/// Takes floats for an outlet in `format`. It refuses large integers.
std::shared_ptr<Outlet> outlet_from_floats(std::shared_ptr<Outlet> outlet,
                                           const PixelFormat& format);

/// Converts between such types by way of doubles, which hold them all. Integers are rounded and
/// clamped.
void convert_samples(const std::byte* from, SampleType from_type, std::byte* to, SampleType to_type,
                     std::size_t count);

}  // namespace polyglaze::image
