#pragma once

#include <string_view>

#include "metadata/metadata.hpp"
#include "metadata/revision.hpp"

namespace polyglaze::cli {

/// Whether an EXIF orientation turns the stored rows into columns.
constexpr bool swaps_axes(int orientation) {
    return orientation >= 5;
}

/// Whether the block has a tag for the orientation.
bool has_exif_orientation(std::string_view exif);

/// Updates `metadata.exif` for the revision. XMP and IPTC data inside it move to their own members
/// of `metadata`, if those are empty. A block that cannot be parsed in full keeps only the tags
/// that can be read. The exception is when private tags may be kept and the orientation need not
/// change: such a block is then left unchanged.
void revise_exif(Metadata& metadata, const Revision& revision);

}  // namespace polyglaze::cli
