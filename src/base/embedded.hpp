#pragma once

#include <span>
#include <string_view>

// The files and the version that the build embeds in the library. cmake/embed.cmake generates the
// definitions.

namespace polyglaze::base {

struct EmbeddedFile {
    std::string_view path;  ///< From the root of the source tree.
    std::string_view text;
};

/// Sorted by path.
std::span<const EmbeddedFile> embedded_files();

/// The release, such as "0.1.0".
std::string_view release();

/// The release with a hash of the library's sources, so that no two different builds share it.
std::string_view build_id();

/// The text of the file at `path`, or nothing if there is no such file.
inline std::string_view embedded_text(std::string_view path) {
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.path == path) {
            return file.text;
        }
    }
    return {};
}

}  // namespace polyglaze::base
