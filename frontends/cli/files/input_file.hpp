#pragma once

#include <filesystem>
#include <memory>

#include "formats/format.hpp"
#include "os/command/temporary_folder.hpp"

namespace polyglaze::cli {

/// A file whose signature is that of a known format. It can be decoded any number of times, since
/// a pipe is first copied to a temporary file. Copies share that file.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& name);

    /// As the user gave it.
    const std::filesystem::path& name() const noexcept { return name_; }

    /// A regular file with its content.
    const std::filesystem::path& path() const noexcept { return path_; }

    const Format& format() const noexcept { return *format_; }

private:
    std::filesystem::path name_;
    std::filesystem::path path_;
    const Format* format_ = nullptr;
    std::shared_ptr<const os::TemporaryFolder> copy_folder_;
};

}  // namespace polyglaze::cli
