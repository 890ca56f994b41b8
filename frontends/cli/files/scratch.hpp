#pragma once

#include <filesystem>
#include <string_view>

#include "polyglaze/error.hpp"

namespace polyglaze::cli {

/// Where large temporary files go: TMPDIR, or else /var/tmp, since /tmp is often memory.
std::filesystem::path scratch_folder();

/// What to raise when a file there cannot be made, written or read.
Error scratch_failure(std::string_view reason);

}  // namespace polyglaze::cli
