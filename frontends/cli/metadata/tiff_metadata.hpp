#pragma once

#include <tiffio.h>

#include "metadata/metadata.hpp"

namespace polyglaze::cli {

/// The metadata of the current directory, which stays current. The EXIF and GPS directories are
/// read through a second handle, so `tiff` must have been opened by its path.
Metadata read_tiff_metadata(TIFF* tiff);

/// Writes the EXIF and GPS directories, and starts a page's directory with the rest of the
/// metadata. Call it before any other field of that page is set.
void write_tiff_metadata(TIFF* tiff, const Metadata& metadata);

/// Whether there are binary tags that can only be written to a big-endian file.
bool needs_big_endian_tiff(const Metadata& metadata);

}  // namespace polyglaze::cli
