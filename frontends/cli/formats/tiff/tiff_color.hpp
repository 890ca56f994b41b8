#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formats/tiff/tiff_file.hpp"
#include "formats/tiff/tiff_rows.hpp"

namespace polyglaze::cli {

/// How many of a pixel's samples make up its color. The others are extra samples.
int color_samples_of(const TiffSamples& samples);

/// Changes unsigned pixels from MINISWHITE to MINISBLACK, or back.
void invert_grey(std::span<std::byte> pixels, const PixelFormat& format);

/// Interprets a directory's samples, and converts them to pixels that the library takes.
class TiffColor {
public:
    /// Raises an error for a kind of color that cannot be read.
    TiffColor(const TiffFile& file, const TiffSamples& samples, const DecoderOptions& options);

    const PixelFormat& format() const { return format_; }

    /// See `Page::bits`.
    std::optional<int> bits() const { return bits_; }

    /// Reads the next rows, as tightly packed pixels of `format()`.
    void read(TiffRows& rows, const ImageView& pixels);

private:
    void read_row(TiffRows& rows, std::span<std::byte> pixels);
    void read_inks_and_alpha(TiffRows& rows, const ImageView& pixels) const;
    void read_palette(const TiffFile& file);
    void expand_palette(std::span<std::byte> pixels) const;

    TiffSamples samples_;
    PixelFormat format_;
    std::optional<int> bits_;
    std::vector<std::array<std::uint16_t, 3>> palette_;
    std::vector<std::byte> indices_;

    /// Set for CMYK with alpha. The library cannot hold five channels, so the inks are converted to
    /// sRGB.
    std::optional<Encoding> inks_;
};

}  // namespace polyglaze::cli
