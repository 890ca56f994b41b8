#pragma once

#include "polyglaze/image.hpp"
#include "polyglaze/pixels.hpp"

// Queries about the meaning of a pixel format's channels. The format's encoding must be set.

namespace polyglaze::cli {

bool is_data(const PixelFormat& format);

/// Whether the channels are the four inks of CMYK.
bool has_inks(const PixelFormat& format);

bool has_alpha(const PixelFormat& format);

/// Whether the second or fourth channel is an ordinary band: neither alpha nor CMYK's black.
bool has_extra_band(const PixelFormat& format);

/// Whether samples with the format's channels can be in that color space.
bool describes(const ColorSpace& space, const PixelFormat& format);

/// The image composited over white, if it has alpha.
Image without_alpha(const Image& image);

}  // namespace polyglaze::cli
