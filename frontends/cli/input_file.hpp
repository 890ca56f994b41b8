#pragma once

#include <vips/vips8>

#include <filesystem>
#include <optional>

#include "metadata.hpp"
#include "polyglaze/image.hpp"
#include "stopwatch.hpp"
#include "upright_rows.hpp"

namespace polyglaze::cli {

/// An image file as upright pixels that the library can read. Opening it reads only the header, so
/// a graph can be built on it, and refused, before anything is decoded.
class InputFile {
public:
    /// With `raw`, the stored values are plain data and their colour is not converted.
    InputFile(const std::filesystem::path& path, bool raw);

    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    /// It decodes the file as a render reads it, so it is for one render, while this object lives.
    const Image& image() const noexcept { return image_; }

    const Metadata& metadata() const noexcept { return metadata_; }

    /// All of the pixels at once, instead of a render.
    PixelBuffer decode();

    /// Decodes the rows that the render did not need, so that a damaged file is always refused.
    void finish();

    double seconds_decoding() const { return decoding_.seconds(); }

private:
    Image upright_image();
    void read(const Region& region, const ImageView& pixels);

    std::filesystem::path path_;
    vips::VImage stored_;
    PixelFormat format_;
    Metadata metadata_;
    RowReader rows_;
    std::optional<UprightRows> turned_;
    Image image_;
    Stopwatch decoding_;
};

}  // namespace polyglaze::cli
