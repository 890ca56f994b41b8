#pragma once

#include <libiptcdata/iptc-tag.h>

#include <string>
#include <string_view>
#include <vector>

#include "metadata/revision.hpp"

namespace polyglaze::cli {

/// The bytes that precede Photoshop's image resources in a JPEG's APP13 segment.
inline constexpr std::string_view photoshop_header("Photoshop 3.0\0", 14);

/// Extracts the IIM datasets from Photoshop's image resources, which may or may not start with the
/// header.
std::string iptc_in_photoshop_resources(std::string_view resources);

/// The header, and image resources that hold just these IIM datasets.
std::string photoshop_resources_with(std::string_view iptc);

/// The bytes of each dataset that has that tag in the application record.
std::vector<std::string> iptc_values(std::string_view iptc, IptcTag tag);

/// Updates the datasets for the revision. Datasets that cannot be parsed are kept only if private
/// data may be kept.
void revise_iptc(std::string& iptc, const Revision& revision);

}  // namespace polyglaze::cli
