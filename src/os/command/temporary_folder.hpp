#pragma once

#include <filesystem>

namespace polyglaze::os {

/// A hidden, private folder that is removed with all that it holds, also when a signal ends the
/// process. Any number may exist, on any threads.
class TemporaryFolder {
public:
    /// Raises `std::system_error` if it cannot be made in `parent`.
    explicit TemporaryFolder(const std::filesystem::path& parent);
    ~TemporaryFolder();

    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const noexcept { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace polyglaze::os
