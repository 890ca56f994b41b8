#pragma once

#include <gif_lib.h>

#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/codec.hpp"

// What GIF's decoder and encoder share. Both use giflib: libvips accepts a file that lacks its
// pixels, and requantizes images whose colors already fit a palette.

namespace polyglaze::cli {

/// An RGBA pixel whose alpha is 0 or 255.
struct GifPixel {
    std::uint8_t red = 0;
    std::uint8_t green = 0;
    std::uint8_t blue = 0;
    std::uint8_t alpha = 0;

    bool operator==(const GifPixel& other) const = default;
};

/// A rectangle of pixels, row by row.
using GifPixels = std::vector<GifPixel>;

using Centiseconds = std::chrono::duration<std::int64_t, std::centi>;

// The names of application extensions.
inline constexpr std::string_view gif_loop_extension = "NETSCAPE2.0";
inline constexpr std::string_view gif_xmp_extension = "XMP DataXMP";

/// The message for one of giflib's error codes.
inline const char* gif_error_text(int code) {
    const char* const text = GifErrorString(code);
    return text != nullptr ? text : "giflib gives no reason";
}

Encode encode_gif;

}  // namespace polyglaze::cli
