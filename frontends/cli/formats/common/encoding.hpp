#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "formats/codec.hpp"
#include "pixel_buffer.hpp"

// What the encoders have in common.

namespace polyglaze::cli {

/// Whether colour is stored at half the resolution, which by default it is below a quality of 90.
inline bool halves_chroma(const EncoderOptions& options) {
    if (options.lossless) {
        return false;
    }
    return options.subsampling ? *options.subsampling == ChromaSubsampling::half_420
                               : options.quality < 90;
}

/// Calls `take` with the bytes of each row of the open page, which it may change.
template <class Take>
void for_each_row(PageReader& pages, const Page& page, const Take& take) {
    constexpr std::int64_t strip_bytes = 256 << 10;
    const std::int64_t stride = row_bytes(page.width, page.format);
    const std::int64_t strip_rows = std::clamp<std::int64_t>(strip_bytes / stride, 1, page.height);
    const PixelBuffer strip(page.width, strip_rows, page.format);
    for (std::int64_t top = 0; top < page.height; top += strip_rows) {
        ImageView rows = strip.view();
        rows.height = std::min(strip_rows, page.height - top);
        pages.read_rows(rows);
        for (std::int64_t y = 0; y < rows.height; ++y) {
            take(std::span(static_cast<std::uint8_t*>(rows.data) + y * stride, stride));
        }
    }
}

/// All of the open page's pixels.
inline PixelBuffer read_whole_page(PageReader& pages, const Page& page) {
    PixelBuffer pixels(page.width, page.height, page.format);
    pages.read_rows(pixels.view());
    return pixels;
}

/// The bits of each sample in an AVIF or HEIF file. Most players take 10, and fewer take 12.
inline int video_depth(const Page& page, const EncoderOptions& options) {
    if (page.format.type == SampleType::u8) {
        return 8;
    }
    const int bits = page.bits.value_or(16);
    if (bits > 12 && options.lossless) {
        throw std::runtime_error("it cannot hold 16 bits without loss; give --depth 12, 10 or 8");
    }
    return bits == 11 || bits == 12 ? 12 : 10;
}

/// The CICP matrix that such a file's colour is coded with. Only the identity loses nothing.
inline int video_matrix(const Cicp& codes, const EncoderOptions& options) {
    constexpr int identity = 0;
    constexpr int bt601 = 6;
    constexpr int bt2020 = 9;
    if (options.lossless) {
        return identity;
    }
    return codes.primaries == bt2020 ? bt2020 : bt601;
}

}  // namespace polyglaze::cli
