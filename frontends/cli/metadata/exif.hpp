#pragma once

#include <string_view>

#include "metadata/metadata.hpp"
#include "metadata/revision.hpp"

namespace polyglaze::cli {

/// Whether an EXIF orientation makes columns of the stored rows.
constexpr bool swaps_axes(int orientation) {
    return orientation >= 5;
}

/// Whether the block has a tag for the orientation.
bool has_exif_orientation(std::string_view exif);

/// Revises `metadata.exif`. XMP and IPTC inside it move to their own members, if those are empty.
/// If private tags may stay, a block that cannot be parsed in full stays as it is, unless its
/// orientation must change. Otherwise only the tags that can be read stay.
void revise_exif(Metadata& metadata, const Revision& revision);

}  // namespace polyglaze::cli
