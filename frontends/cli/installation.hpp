#pragma once

#include <filesystem>

#include "os/command/exec.hpp"
#include "polyglaze/diagnostics.hpp"

namespace polyglaze::cli {

/// The path of a file that is installed beside libpolyglaze. We find libpolyglaze as the module
/// that holds the version string.
inline std::filesystem::path file_beside_library(const char* name) {
    return os::module_file(version().data()).replace_filename(name);
}

}  // namespace polyglaze::cli
