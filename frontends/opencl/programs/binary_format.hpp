#pragma once

#include "programs/build.hpp"

// The program binaries that applications get and store. docs/opencl-platform.md has the layout.
// Every later release must read them.

namespace polyglaze::icd {

std::string encode_binary(const std::vector<StoredBuild>& builds);

/// Raises `CL_INVALID_BINARY` unless the bytes are a complete binary of this platform.
std::vector<StoredBuild> decode_binary(std::string_view bytes);

}  // namespace polyglaze::icd
