#pragma once

#include <string>
#include <string_view>

#include "formats/format.hpp"

// The formats of the manual. No other decoder is ever reached.

namespace polyglaze::cli {

Format jpeg_format();
Format png_format();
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

/// By a file's first bytes. Null if there is none.
const Format* find_format_by_signature(std::string_view start);

/// By its extension with the point, in any case. Null if there is none.
const Format* find_format_by_extension(std::string_view extension);

/// One for each format that can be written, for a message.
std::string known_extensions();

}  // namespace polyglaze::cli
