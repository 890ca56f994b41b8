#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <span>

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

/// Counts an animation's time in a format's ticks, so that rounding does not add up over frames.
template <class Ticks>
class FrameClock {
public:
    /// Passes a frame, and returns its duration.
    std::int64_t advance(const Page& frame) {
        const std::int64_t start = now();
        elapsed_ += frame.duration;
        return now() - start;
    }

    std::int64_t now() const { return std::chrono::round<Ticks>(elapsed_).count(); }

private:
    std::chrono::duration<double, std::milli> elapsed_{};
};

}  // namespace polyglaze::cli
