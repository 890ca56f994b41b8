#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace polyglaze::compute {

/// Finds the files that an OpenCL C source might include, so that their contents can be part of
/// its cache key. Safe from any thread.
struct Includes {
    /// The search errs on the safe side: it also follows directives in comments and dead branches,
    /// and looks in every folder where a compiler might.
    Includes(std::string_view source, std::string_view options);

    /// A hash that changes whenever one of those files changes or appears. It is an empty string
    /// if the source includes nothing. It is absent if only a preprocessor could find the files,
    /// or if the build depends on the time.
    std::optional<std::string> fingerprint;

    /// Returns a macro definition with the fingerprint, to append to the build's options. Without
    /// it NVIDIA's own cache would miss a change in an included file.
    std::string options() const;
};

}  // namespace polyglaze::compute
