#pragma once

#include <png.h>

#include <string>

#include "formats/codec.hpp"
#include "formats/common/error_trap.hpp"

// A PNG file's color tags and metadata, to and from libpng's structures.

namespace polyglaze::cli {

inline constexpr std::size_t largest_inflated_chunk = 64 << 20;

/// The color chunks that we parse ourselves, by having libpng treat them as unknown. Before 1.6.45
/// libpng does not know cICP. It drops a profile from a file that also has an sRGB chunk, though
/// the profile takes precedence. It also drops profiles with flaws that do not affect color, such
/// as a size that is not padded.
struct PngColorChunks {
    std::string cicp;
    std::string iccp;
    bool has_srgb = false;
};

/// The color space of the first chunk that is present among cICP, iCCP, sRGB, and cHRM with gAMA.
/// That is the specification's order.
ColorSpace png_color_space(png_structp png, png_infop info, const PngColorChunks& chunks,
                           const DecoderOptions& options);

Metadata png_metadata(png_structp png, png_infop info);

/// Sets the chunks for a page's color space and metadata, once the header has been set.
void set_png_tags(png_structp png, png_infop info, ErrorTrap& trap, const Page& page);

}  // namespace polyglaze::cli
