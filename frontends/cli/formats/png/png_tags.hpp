#pragma once

#include <png.h>

#include <string>

#include "formats/codec.hpp"
#include "formats/common/error_trap.hpp"

// A PNG file's color tags and metadata, to and from libpng's structures.

namespace polyglaze::cli {

inline constexpr std::size_t largest_inflated_chunk = 64 << 20;

/// Color chunks that are taken from libpng as unknown ones. Before 1.6.45 it does not know cICP.
/// It drops a profile from a file that also has sRGB, though the profile takes precedence, and it
/// drops profiles with flaws that do not bear on color, such as a size that is not padded.
struct PngColorChunks {
    std::string cicp;
    std::string iccp;
    bool has_srgb = false;
};

/// What the first of cICP, iCCP, sRGB, and cHRM with gAMA says, as the specification orders them.
ColorSpace png_color_space(png_structp png, png_infop info, const PngColorChunks& chunks,
                           const DecoderOptions& options);

Metadata png_metadata(png_structp png, png_infop info);

/// Sets the chunks for a page's color space and metadata, once the header has been set.
void set_png_tags(png_structp png, png_infop info, ErrorTrap& trap, const Page& page);

}  // namespace polyglaze::cli
