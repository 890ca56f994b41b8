#pragma once

#include <jxl/color_encoding.h>
#include <jxl/types.h>

#include <optional>

#include "formats/codec.hpp"

// What JPEG XL's decoder and encoder share. Both use libjxl: libvips 8.14 hides the enumerated
// color spaces, the metadata and all frames but one.

namespace polyglaze::cli {

JxlPixelFormat jxl_pixel_format(const PixelFormat& format);

ColorSpace space_of_jxl_encoding(const JxlColorEncoding& encoding);

/// The enumerated form of a color space, if it has one.
std::optional<JxlColorEncoding> jxl_encoding_of(const ColorSpace& space, bool is_grey);

/// An enumerated space that can hold the colors of a profile. It has the profile's primaries or
/// else wide ones, and the profile's curve or else sRGB's.
JxlColorEncoding jxl_encoding_near(const ColorSpace& space, bool is_grey);

Encode encode_jxl;

}  // namespace polyglaze::cli
