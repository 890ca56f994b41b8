#pragma once

#include <filesystem>
#include <string_view>

#include "os/command/temporary_folder.hpp"

namespace polyglaze::cli {

/// A temporary file that takes the place of its destination, in one step, when it is committed.
/// Otherwise it is removed, also when a signal ends the process.
class ReplacementFile {
public:
    /// Refuses a destination that cannot be written. The temporary name ends with `extension`.
    ReplacementFile(const std::filesystem::path& destination, std::string_view extension);

    /// Where to write.
    const std::filesystem::path& path() const noexcept { return temporary_; }

    /// Whether `commit` takes the place of that file. Another hard link to it would stay.
    bool replaces(const std::filesystem::path& file) const;

    /// A file that is replaced passes on its permissions; a symbolic link to it stays a link.
    void commit();

private:
    std::filesystem::path destination_;  ///< As the user named it.
    std::filesystem::path target_;       ///< What it leads to.
    /// An encoder creates its file by name, so it could bring back one that was only unlinked.
    os::TemporaryFolder folder_;
    std::filesystem::path temporary_;
};

}  // namespace polyglaze::cli
