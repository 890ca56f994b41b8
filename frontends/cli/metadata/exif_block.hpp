#pragma once

#include <bit>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "metadata/tag.hpp"

namespace polyglaze::cli {

/// The bytes that precede the TIFF structure in a JPEG's APP1 segment.
inline constexpr std::string_view exif_header("Exif\0\0", 6);

/// The size of the largest block that fits into an APP1 segment. libexif reads no further.
inline constexpr std::size_t largest_exif_block = 65'527;

/// The directories of an EXIF block, without its thumbnail and the tags that link them.
struct ExifBlock {
    Directory image;  ///< IFD0.
    Directory photo;  ///< The Exif IFD.
    Directory gps;
    Directory interoperability;

    // Many maker notes can be read only in their block's original byte order, and at their original
    // offset.
    std::endian byte_order = std::endian::native;
    std::optional<std::size_t> maker_note_offset = std::nullopt;

    bool is_partial = false;  ///< Whether the parser may have skipped tags.

    bool empty() const { return image.empty() && photo.empty() && gps.empty(); }
};

/// Parses a TIFF structure, and keeps every tag that can be read, known or not.
ExifBlock parse_exif(std::string_view bytes);

/// Writes a TIFF structure, or an empty string if the block is empty.
std::string serialize_exif(ExifBlock block);

/// Removes a maker note whose offsets count from outside it. They would be wrong after a move into
/// or out of a TIFF file.
void remove_immovable_maker_note(Directory& photo);

}  // namespace polyglaze::cli
