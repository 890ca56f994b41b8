#pragma once

#include <string>

#include "metadata/metadata.hpp"

namespace polyglaze::cli {

/// The packet for a format that holds neither IPTC nor texts. It also has those of their captions,
/// credits, keywords and places for which the metadata's own XMP has no property yet.
std::string xmp_with_iptc_and_texts(const Metadata& metadata);

}  // namespace polyglaze::cli
