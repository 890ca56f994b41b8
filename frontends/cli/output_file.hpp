#pragma once

#include <vips/vips8>

#include <filesystem>

#include "file_format.hpp"
#include "metadata.hpp"
#include "polyglaze/image.hpp"
#include "replacement_file.hpp"
#include "settings.hpp"
#include "stopwatch.hpp"

namespace polyglaze::cli {

/// The format that the path's extension names. Refuses one that this libvips does not write, or
/// that cannot hold what the settings ask for.
const FileFormat& writable_format(const std::filesystem::path& path,
                                  const OutputSettings& settings);

/// An image file to be written. Whatever is at its path stays as it is until `commit`.
class OutputFile {
public:
    /// Refuses an unknown extension, settings that the format cannot hold, and an unwritable path.
    OutputFile(const std::filesystem::path& path, const OutputSettings& settings, bool raw);

    /// The format nearest to the image's own that the file holds. So any conversion is the
    /// device's, and never that of libvips. Refuses an image that is too large for the file.
    PixelFormat format_for(const Image& image) const;

    /// Renders the image, and encodes its rows on another thread as they come.
    void write(const Image& image, Metadata metadata, const RenderOptions& options);

    void commit() { replacement_.commit(); }

    /// The time for which `write` only waited for the encoder.
    double seconds_encoding() const { return encoding_.seconds(); }

private:
    void encode(const vips::VImage& image) const;

    std::filesystem::path path_;
    OutputSettings settings_;
    bool raw_;
    const FileFormat& format_;
    ReplacementFile replacement_;
    Stopwatch encoding_;
};

}  // namespace polyglaze::cli
