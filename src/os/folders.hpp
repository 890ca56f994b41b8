#pragma once

#include <filesystem>
#include <optional>

// The folders that the system provides for caches and for temporary files.

namespace polyglaze::os {

/// Where this user's applications keep their caches. Returns nothing if the environment does not
/// say.
std::optional<std::filesystem::path> user_cache_directory();

/// Where large temporary files go: TMPDIR, or else /var/tmp, since /tmp is often held in memory.
std::filesystem::path scratch_folder();

}  // namespace polyglaze::os
