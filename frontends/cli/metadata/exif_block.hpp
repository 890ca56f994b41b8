#pragma once

#include <bit>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "metadata/tag.hpp"

namespace polyglaze::cli {

/// What comes before the TIFF structure in a JPEG's APP1 segment.
inline constexpr std::string_view exif_header("Exif\0\0", 6);

/// The size of the largest block that fits into that segment. libexif reads no further.
inline constexpr std::size_t largest_exif_block = 65'527;

/// The directories of an EXIF block, without its thumbnail and the tags that link them.
struct ExifBlock {
    Directory image;  ///< IFD0.
    Directory photo;  ///< The Exif IFD.
    Directory gps;
    Directory interoperability;

    // Many makers' notes can only be read in their block's byte order, and at their offset in it.
    std::endian byte_order = std::endian::native;
    std::optional<std::size_t> maker_note_offset = std::nullopt;

    bool is_partial = false;  ///< Whether tags may have been left out by the parser.

    bool empty() const { return image.empty() && photo.empty() && gps.empty(); }
};

/// The tags that can be read, known or not, from a TIFF structure.
ExifBlock parse_exif(std::string_view bytes);

/// A TIFF structure, or nothing if the block is empty.
std::string serialize_exif(ExifBlock block);

/// Removes a maker's note whose offsets count from outside it, for a move into or out of a TIFF.
void remove_immovable_maker_note(Directory& photo);

}  // namespace polyglaze::cli
