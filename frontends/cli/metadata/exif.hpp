#pragma once

#include "metadata/metadata.hpp"
#include "metadata/revision.hpp"

namespace polyglaze::cli {

/// Revises `metadata.exif`. XMP and IPTC inside it move to their own members, if those are empty.
/// A block that cannot be parsed stays only if private tags may.
void revise_exif(Metadata& metadata, const Revision& revision);

}  // namespace polyglaze::cli
