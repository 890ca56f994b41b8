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
    /// Nothing else may use the decoder until this page is destroyed.
    InputPage(Decoder& decoder, int index);

    InputPage(const InputPage&) = delete;
    InputPage& operator=(const InputPage&) = delete;

    /// The page as the file stores it, except that a profile that does not match its channels is
    /// dropped.
    const Page& header() const noexcept { return header_; }

    /// The format that is passed to the library.
    const PixelFormat& format() const noexcept { return format_; }

    /// The image decodes the file as a render reads it, so it can be rendered only once, and only
    /// while this object lives.
    const Image& image() const noexcept { return image_; }

    /// Decodes all of the pixels at once, as an alternative to rendering `image`.
    PixelBuffer decode();

    /// Decodes the page at a reduced size, as an alternative to rendering `image`. The result is
    /// upright, and lasts as long as this object. See `PageReader::read_reduced`.
    std::optional<Image> decode_reduced(const Reduction& reduction);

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
    std::optional<UprightRows> upright_;
    std::optional<PixelBuffer> reduced_;
    Image image_;
};

}  // namespace polyglaze::cli
