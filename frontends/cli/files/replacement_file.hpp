#pragma once

#include <filesystem>
#include <string_view>

#include "os/command/temporary_folder.hpp"

namespace polyglaze::cli {

/// A temporary file that atomically replaces its destination when it is committed. Otherwise it is
/// removed, even if a signal ends the process.
class ReplacementFile {
public:
    /// Refuses a destination that cannot be written. The temporary name ends with `extension`.
    ReplacementFile(const std::filesystem::path& destination, std::string_view extension);

    /// The temporary file to write.
    const std::filesystem::path& path() const noexcept { return temporary_; }

    /// Whether `commit` would replace that file. Another hard link to the destination is not
    /// replaced.
    bool replaces(const std::filesystem::path& file) const;

    /// The new file gets the permissions of the one that it replaces. A symbolic link stays a link.
    void commit();

private:
    std::filesystem::path destination_;  ///< As the user named it.
    std::filesystem::path target_;       ///< The destination, with symbolic links resolved.
    /// Cleanup removes this whole folder. An encoder creates its file by name, so it could recreate
    /// a file that had only been unlinked.
    os::TemporaryFolder folder_;
    std::filesystem::path temporary_;
};

}  // namespace polyglaze::cli
