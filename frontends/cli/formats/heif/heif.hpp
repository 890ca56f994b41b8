#pragma once

#include <string_view>

#include "formats/codec.hpp"

// What AVIF, which is a kind of HEIF file, needs of libheif.

namespace polyglaze::cli {

/// Whether a file that starts with these bytes has the brand, such as "avif", among its own.
bool has_heif_brand(std::string_view start, const char* brand);

/// Reads all top-level images. Page 0 is the primary one.
OpenDecoder open_heif;

}  // namespace polyglaze::cli
