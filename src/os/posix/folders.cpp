#include "os/folders.hpp"

#include "os/environment.hpp"

namespace polyglaze::os {

std::optional<std::filesystem::path> user_cache_directory() {
    if (const auto directory = environment("XDG_CACHE_HOME")) {
        return *directory;
    }
    if (const auto home = environment("HOME")) {
        return std::filesystem::path(*home) / ".cache";
    }
    return std::nullopt;
}

std::filesystem::path scratch_folder() {
    return environment("TMPDIR").value_or("/var/tmp");
}

}  // namespace polyglaze::os
