#pragma once

#include <string>

#include "metadata/revision.hpp"

namespace polyglaze::cli {

/// A packet that cannot be parsed stays only if private properties may.
void revise_xmp(std::string& packet, const Revision& revision);

}  // namespace polyglaze::cli
