#include "files/scratch.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace polyglaze::cli {

std::filesystem::path scratch_folder() {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread changes the environment.
    const char* chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

Error scratch_failure(std::string_view reason) {
    return {ErrorCode::io,
            fmt::format("cannot use a temporary file in '{}': {}; TMPDIR chooses the folder",
                        scratch_folder().string(), reason)};
}

}  // namespace polyglaze::cli
