#pragma once

#include <vips/vips8>

#include <string>

#include "pixel_buffer.hpp"

namespace polyglaze::cli {

/// Starts libvips, with its warnings silenced. Only the first call does anything.
void start_libvips();

/// Why libvips failed, in one line.
std::string libvips_reason(const vips::VError& error);

/// The buffer as a libvips image that borrows it.
vips::VImage as_libvips_image(const PixelBuffer& pixels);

}  // namespace polyglaze::cli
