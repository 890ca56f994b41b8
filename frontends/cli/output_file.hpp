#pragma once

#include <vips/vips8>

#include <filesystem>
#include <optional>

#include "file_format.hpp"
#include "metadata.hpp"
#include "pixel_buffer.hpp"
#include "polyglaze/image.hpp"
#include "replacement_file.hpp"

namespace polyglaze::cli {

struct OutputOptions {
    std::optional<SampleType> depth;
    std::optional<int> channels;
    bool raw = false;
};

/// An image file to be written. Whatever is at its path stays as it is until `save` succeeds.
class OutputFile {
public:
    /// Refuses an unknown extension, options that the format cannot hold, and an unwritable path.
    OutputFile(const std::filesystem::path& path, const OutputOptions& options);

    /// Memory to render the image into, in the format nearest to its own that the file holds.
    /// So any conversion is the device's, and never that of libvips.
    PixelBuffer buffer_for(const Image& image) const;

    void save(const PixelBuffer& pixels, const Metadata& metadata);

private:
    void save_through_memory(vips::VOption* arguments) const;

    std::filesystem::path path_;
    OutputOptions options_;
    const FileFormat& format_;
    ReplacementFile replacement_;
};

}  // namespace polyglaze::cli
