#pragma once

#include <vips/vips8>

#include <filesystem>

#include "metadata.hpp"
#include "pixel_buffer.hpp"
#include "polyglaze/image.hpp"

namespace polyglaze::cli {

/// An image file as upright pixels that the library can read. Opening it reads only the header, so
/// a graph can be built on it, and refused, before anything is decoded.
class InputFile {
public:
    /// With `raw`, the stored values are plain data and their colour is not converted.
    InputFile(const std::filesystem::path& path, bool raw);

    /// Borrows this object's pixels, which `decode` must fill in before a render.
    Image image() const { return Image(pixels_.view()); }

    const Metadata& metadata() const noexcept { return metadata_; }

    /// Call it once.
    void decode();

private:
    std::filesystem::path path_;
    vips::VImage undecoded_;
    Metadata metadata_;
    PixelBuffer pixels_;
};

}  // namespace polyglaze::cli
