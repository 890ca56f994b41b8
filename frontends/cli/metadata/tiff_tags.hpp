#pragma once

#include <cstdint>

#include "metadata/revision.hpp"
#include "metadata/tag.hpp"

// Classifies and updates the tags of an image's own directory, in a TIFF or in an EXIF block.

namespace polyglaze::cli {

/// ImageJ's labels, display ranges and overlays, and the sizes of their parts.
inline constexpr std::uint32_t imagej_data_tag = 50839;
inline constexpr std::uint32_t imagej_sizes_tag = 50838;

/// Whether a tag is valid only in the file that it is in: it says how pixels are stored, holds
/// offsets, or holds another copy of the pixels or of the metadata.
bool is_storage_tag(std::uint32_t id);

/// Whether a tag places the image on a map.
bool is_geotiff_tag(std::uint32_t id);

/// Whether an ImageDescription is tifffile's, which gives the shape of the stored array.
bool is_shape_description(const Tag& description);

/// Whether an ImageDescription tells a program how to read the pages, as those of ImageJ, OME-TIFF
/// and tifffile do.
bool is_layout_description(const Tag& description);

/// Updates `Metadata::tiff_tags` for the revision.
void revise_tiff_tags(Directory& tags, const Revision& revision);

}  // namespace polyglaze::cli
