#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace polyglaze::compute {

/// What a build of OpenCL C depends on beside its text: the contents of every file that it might
/// include. Safe from any thread.
struct Includes {
    /// Errs on the safe side: it follows a directive in a comment or a dead branch, into every
    /// folder where a compiler might look.
    Includes(std::string_view source, std::string_view options);

    /// Changes whenever any of them does, or appears. Empty if the source includes nothing. There
    /// is none if only a preprocessor could tell, or if the result depends on the time.
    std::optional<std::string> fingerprint;

    /// To add to the build's options. NVIDIA's own cache overlooks included files.
    std::string options() const;
};

}  // namespace polyglaze::compute
