#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "channels.hpp"
#include "formats/codec.hpp"
#include "pixel_buffer.hpp"

// What the encoders have in common.

namespace polyglaze::cli {

inline int quality_of(const EncoderOptions& options) {
    return options.quality.value_or(92);
}

/// Whether chroma is stored at half resolution, which is the default below a quality of 90.
inline bool halves_chroma(const EncoderOptions& options) {
    return options.subsampling ? *options.subsampling == ChromaSubsampling::half_420
                               : quality_of(options) < 90;
}

/// Whether the samples are plain data of more than 8 bits, with no color space.
inline bool is_measurement(const PixelFormat& format) {
    return format.type != SampleType::u8 && !format.encoding->space &&
           (format.channels == 1 || is_data(format));
}

/// Whether to write losslessly, in a format that can be lossy or lossless. Plain data is lossless
/// unless the user asks for a quality or for subsampling.
inline bool is_written_losslessly(const Page& page, const EncoderOptions& options) {
    return options.lossless ||
           (is_measurement(page.format) && !options.quality && !options.subsampling);
}

/// Calls `take` with each strip of the open page. `take` may modify the strip. The last strip may
/// have fewer rows.
template <class Take>
void for_each_strip(PageReader& pages, const Page& page, std::int64_t strip_rows,
                    const Take& take) {
    const PixelBuffer strip(page.width, std::min(strip_rows, page.height), page.format);
    for (std::int64_t top = 0; top < page.height; top += strip_rows) {
        ImageView rows = strip.view();
        rows.height = std::min(strip_rows, page.height - top);
        pages.read_rows(rows);
        take(rows);
    }
}

/// Calls `take` with the bytes of each row of the open page. `take` may modify them.
template <class Take>
void for_each_row(PageReader& pages, const Page& page, const Take& take) {
    constexpr std::int64_t strip_bytes = 256 << 10;
    const std::int64_t stride = row_bytes(page.width, page.format);
    const std::int64_t strip_rows = std::max<std::int64_t>(strip_bytes / stride, 1);
    for_each_strip(pages, page, strip_rows, [&](const ImageView& rows) {
        for (std::int64_t y = 0; y < rows.height; ++y) {
            take(std::span(static_cast<std::uint8_t*>(rows.data) + y * stride, stride));
        }
    });
}

/// All of the open page's pixels.
inline PixelBuffer read_whole_page(PageReader& pages, const Page& page) {
    PixelBuffer pixels(page.width, page.height, page.format);
    pages.read_rows(pixels.view());
    return pixels;
}

}  // namespace polyglaze::cli
