#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace polyglaze::base {

/// An environment variable's value. An empty one counts as unset.
inline std::optional<std::string> environment(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set any
    if (value == nullptr || *value == '\0') {
        return std::nullopt;
    }
    return value;
}

/// Where this user's applications keep their caches, if the environment says.
inline std::optional<std::filesystem::path> user_cache_directory() {
    if (const auto directory = environment("XDG_CACHE_HOME")) {
        return *directory;
    }
    if (const auto home = environment("HOME")) {
        return std::filesystem::path(*home) / ".cache";
    }
    return std::nullopt;
}

}  // namespace polyglaze::base
