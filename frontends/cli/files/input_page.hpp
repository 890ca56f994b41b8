#pragma once

#include <cstdint>
#include <optional>

#include "files/decoder.hpp"
#include "files/upright_rows.hpp"
#include "pixel_buffer.hpp"
#include "polyglaze/image.hpp"

namespace polyglaze::cli {

/// A page of a file as upright pixels that the library can read. Opening it reads only the header,
/// so a graph can be built on it, and refused, before anything is decoded.
class InputPage {
public:
    /// The decoder serves this page alone until the page is destroyed.
    InputPage(Decoder& decoder, int index);

    InputPage(const InputPage&) = delete;
    InputPage& operator=(const InputPage&) = delete;

    /// The page as the file stores it, without a profile that does not fit its channels.
    const Page& header() const noexcept { return header_; }

    /// The format that the library is told.
    const PixelFormat& format() const noexcept { return format_; }

    /// It decodes the file as a render reads it, so it is for one render, while this object lives.
    const Image& image() const noexcept { return image_; }

    /// All of the pixels at once, instead of a render.
    PixelBuffer decode();

    /// Decodes the rows that the render did not need, so that a damaged file is always refused.
    void finish();

private:
    Image upright_image();
    void read_upright(const Region& region, const ImageView& pixels);
    void read_stored(ImageView rows);

    Decoder& decoder_;
    Page header_;
    PixelFormat format_;
    std::int64_t rows_left_;
    std::optional<UprightRows> turned_;
    Image image_;
};

}  // namespace polyglaze::cli
