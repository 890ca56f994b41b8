#pragma once

#include <filesystem>
#include <memory>

#include "formats/format.hpp"
#include "os/command/temporary_folder.hpp"

namespace polyglaze::cli {

/// An input file in a known format. It can be decoded any number of times, since a pipe is first
/// copied to a temporary file. Copies of this object share that temporary file.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& name);

    /// The name as the user gave it.
    const std::filesystem::path& name() const noexcept { return name_; }

    /// The path of a regular file with the input's content.
    const std::filesystem::path& path() const noexcept { return path_; }

    const Format& format() const noexcept { return *format_; }

private:
    std::filesystem::path name_;
    std::filesystem::path path_;
    const Format* format_ = nullptr;
    std::shared_ptr<const os::TemporaryFolder> copy_folder_;
};

}  // namespace polyglaze::cli
