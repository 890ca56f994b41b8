#pragma once

#include <string_view>

// Classifies XMP properties and text chunks by their names. Every maker of cameras and drones has
// its own namespace, so only the part after the last colon counts.

namespace polyglaze::cli {

/// Whether the value is a location, a serial number, or a maker note, which may hold those.
bool names_private(std::string_view name);

bool names_preview(std::string_view name);

/// Whether a keyword is ImageMagick's copy of an EXIF tag for the size or the orientation.
bool names_exif_geometry(std::string_view keyword);

}  // namespace polyglaze::cli
