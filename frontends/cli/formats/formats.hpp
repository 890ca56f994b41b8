#pragma once

#include <string>
#include <string_view>

#include "formats/format.hpp"

// The registry of file formats, which are those in the manual. No other decoder is ever used.

namespace polyglaze::cli {

Format jpeg_format();
Format png_format();

// These are in the codec module, and listed in module/entry.cpp.
Format tiff_format();
Format webp_format();
Format avif_format();
Format heif_format();
Format jxl_format();
Format jpeg2000_format();
Format gif_format();
Format bmp_format();
Format pbm_format();
Format pgm_format();
Format ppm_format();
Format pnm_format();
Format pfm_format();
Format radiance_format();
Format exr_format();
Format vips_native_format();

/// Finds a format by a file's first bytes. Null if none matches.
const Format* find_format_by_signature(std::string_view start);

/// Finds a format by an extension with its dot, ignoring case. Null if none matches.
const Format* find_format_by_extension(std::string_view extension);

/// One extension for each format that can be written, for an error message.
std::string known_extensions();

}  // namespace polyglaze::cli
