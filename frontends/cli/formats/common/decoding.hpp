#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "formats/codec.hpp"

// What the decoders have in common.

namespace polyglaze::cli {

/// The error for a file that a library cannot decode. `detail` is the library's message.
std::runtime_error damaged(std::string_view detail);

/// The size of a page's pixels in bytes. It is a double because the size in a header can overflow
/// an integer.
double page_bytes(const Page& page);

/// Refuses a file whose decoder would have to hold more bytes than the budget.
void require_memory(double bytes, const DecoderOptions& options);

/// A page of at most this many pixels is quick to decode, even if its pixel data is missing.
inline constexpr std::int64_t small_page_pixels = 1 << 24;

/// Refuses a large page that cannot fit in the bytes that the file has for it, even at the format's
/// best compression. Small pages are not checked, since their decoder soon finds what is missing.
void require_pixel_data(const Page& page, std::uint64_t stored_bytes, double most_pixels_per_byte);

/// Deflate's highest possible compression ratio.
inline constexpr double best_deflate_ratio = 1032;

/// LZW's highest possible compression ratio: a code of 12 bits stands for fewer than 4096 bytes.
inline constexpr double best_lzw_ratio = 4096.0 * 8 / 12;

/// The `OpenDecoder` of a reader whose constructor takes the same arguments.
template <class Reader>
std::unique_ptr<PageReader> open_with(const std::filesystem::path& path,
                                      const DecoderOptions& options) {
    return std::make_unique<Reader>(path, options);
}

/// Views interleaved RGB (RGBA if `format` has alpha) as pixels of `format`. Grey is read from the
/// red channel.
ConstImageView view_of_rgb(const void* data, std::int64_t width, std::int64_t height,
                           const PixelFormat& format, std::int64_t row_stride);

/// A reader for a library that can only decode whole pages. It decodes a page when the first rows
/// are read.
class WholePageReader : public PageReader {
public:
    Page open_page(int index) final;
    void read_rows(const ImageView& rows) final;

private:
    virtual Page read_header(int index) = 0;

    /// The open page's pixels, with any strides. They last until the next page is opened.
    virtual ConstImageView decode(int index, const Page& page) = 0;

    int index_ = 0;
    Page page_;
    std::optional<ConstImageView> pixels_;
    std::int64_t next_row_ = 0;
};

}  // namespace polyglaze::cli
