#pragma once

#include <string>

#include "metadata/revision.hpp"

namespace polyglaze::cli {

/// Updates the packet for the revision. A packet that cannot be parsed is kept only if private data
/// may be kept.
void revise_xmp(std::string& packet, const Revision& revision);

}  // namespace polyglaze::cli
