#pragma once

#include <vips/vips8>

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace polyglaze::cli::libvips {

/// A file for a saver, which never learns of a failed write: in libvips 8.14 `jp2ksave` would hang,
/// and others ignore the last one. The owner learns of it at the end.
class FileTarget {
public:
    explicit FileTarget(const std::filesystem::path& path);

    FileTarget(const FileTarget&) = delete;
    FileTarget& operator=(const FileTarget&) = delete;

    const vips::VTarget& target() const { return target_; }

    /// Closes the file, and raises an error if it is incomplete.
    void finish();

private:
    static gint64 write(VipsTargetCustom* target, const void* bytes, gint64 count,
                        FileTarget* self);
    static gint64 seek(VipsTargetCustom* target, gint64 offset, int whence, FileTarget* self);

    void note_any_failure();

    std::ofstream file_;
    std::int64_t position_ = 0;
    std::int64_t size_ = 0;
    std::optional<std::string> failure_;
    vips::VTarget target_;
};

}  // namespace polyglaze::cli::libvips
