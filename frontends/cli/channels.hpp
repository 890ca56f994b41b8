#pragma once

#include "polyglaze/image.hpp"
#include "polyglaze/pixels.hpp"

// What the channels of a format are. The format's encoding is given.

namespace polyglaze::cli {

bool is_data(const PixelFormat& format);

/// Whether the channels are the four inks of CMYK.
bool has_inks(const PixelFormat& format);

bool has_alpha(const PixelFormat& format);

/// Whether a second or fourth channel is neither alpha nor an ink.
bool has_extra_band(const PixelFormat& format);

/// Whether samples with the format's channels can be in that color space.
bool describes(const ColorSpace& space, const PixelFormat& format);

/// The image laid on white, if it has alpha.
Image without_alpha(const Image& image);

}  // namespace polyglaze::cli
