#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "metadata/metadata.hpp"

// ImageMagick, GIMP and ExifTool store blocks of metadata in a PNG as hexadecimal text, with
// keywords such as "Raw profile type exif".

namespace polyglaze::cli {

/// Removes the texts that hold raw profiles, and uses them to fill whichever of EXIF, XMP and IPTC
/// are empty.
void unpack_raw_profiles(Metadata& metadata);

/// The keyword and text that hold IPTC in a PNG, which has no chunk for it.
std::pair<std::string, std::string> iptc_as_text(std::string_view iptc);

}  // namespace polyglaze::cli
