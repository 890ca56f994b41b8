#pragma once

#include <string>

#include "metadata/metadata.hpp"

namespace polyglaze::cli {

/// The XMP packet for a format that holds neither IPTC nor texts. Their captions, credits, keywords
/// and places are added to it, where it has no such property yet.
std::string xmp_with_iptc_and_texts(const Metadata& metadata);

}  // namespace polyglaze::cli
