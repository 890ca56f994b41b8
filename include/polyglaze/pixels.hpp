#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "polyglaze/color_space.hpp"

// Plain values that describe pixels in memory, usable from any thread.

namespace polyglaze {

/// How one channel of one pixel is stored, in the host's byte order.
enum class SampleType {
    u8,   ///< 0..255 stands for 0..1.
    u16,  ///< 0..65535 stands for 0..1.
    f16,
    f32,

    // These types are for host memory only, and filters see their values unscaled. docs/color.md
    // says when values that a 32-bit float cannot hold stay exact.
    i8,
    i16,
    i32,
    u32,
    f64,
};

/// The order of the color channels. Alpha is always last.
enum class ChannelOrder { rgb, bgr };

enum class Alpha {
    straight,
    premultiplied,  ///< The encoded color values (not linear light) were multiplied by alpha.
    none,           ///< The last of two or four channels is an ordinary channel, not alpha.
};

/// What stored values mean.
struct Encoding {
    Curve curve = Curve::srgb;
    Primaries primaries = Primaries::srgb;
    Alpha alpha = curve == Curve::data ? Alpha::none : Alpha::straight;

    /// If set, it replaces `curve` and `primaries`, unless the curve is `data`.
    ColorSpace space = {};

    bool operator==(const Encoding& other) const = default;
};

struct PixelFormat {
    SampleType type = SampleType::u8;
    int channels = 4;  ///< 1: grey. 2: grey and alpha. 3: color. 4: color and alpha, or CMYK.
    ChannelOrder order = ChannelOrder::rgb;

    /// If this is not set, or its curve is `unspecified`, `u8` and `u16` have the sRGB curve,
    /// floats are linear, and other integers are plain data. Two kinds of source are then plain
    /// data too: one with a single channel of more than 8 bits, and one that is a further input to
    /// a filter whose first input is plain data.
    std::optional<Encoding> encoding = std::nullopt;

    bool operator==(const PixelFormat& other) const = default;
};

inline constexpr PixelFormat grey8{SampleType::u8, 1};
inline constexpr PixelFormat rgb8{SampleType::u8, 3};
inline constexpr PixelFormat rgba8{SampleType::u8, 4};
inline constexpr PixelFormat bgr8{SampleType::u8, 3, ChannelOrder::bgr};
inline constexpr PixelFormat bgra8{SampleType::u8, 4, ChannelOrder::bgr};
inline constexpr PixelFormat rgba16{SampleType::u16, 4};
inline constexpr PixelFormat rgba16f{SampleType::f16, 4};
inline constexpr PixelFormat rgba32f{SampleType::f32, 4};

constexpr std::int64_t sample_size(SampleType type) noexcept {
    switch (type) {
        case SampleType::u8:
        case SampleType::i8: return 1;
        case SampleType::u16:
        case SampleType::i16:
        case SampleType::f16: return 2;
        case SampleType::f64: return 8;
        default: return 4;
    }
}

constexpr bool is_float(SampleType type) noexcept {
    return type == SampleType::f16 || type == SampleType::f32 || type == SampleType::f64;
}

/// Distances in bytes, of either sign. Zero stands for tight, interleaved packing.
struct Strides {
    std::int64_t row = 0;      ///< To the pixel below.
    std::int64_t pixel = 0;    ///< To the pixel on the right.
    std::int64_t channel = 0;  ///< To the same pixel's next channel.
};

/// The strides of tightly packed planes, one after the other.
constexpr Strides planar(std::int64_t width, std::int64_t height, SampleType type) noexcept {
    const std::int64_t sample = sample_size(type);
    return {.row = width * sample, .pixel = sample, .channel = width * height * sample};
}

/// Pixels in the caller's memory. It owns nothing.
template <class Void>
struct BasicImageView {
    Void* data = nullptr;  ///< The first channel of the top left pixel. Any alignment will do.
    std::int64_t width = 0;
    std::int64_t height = 0;
    PixelFormat format = rgba8;
    Strides strides = {};

    operator BasicImageView<const void>() const noexcept  // NOLINT(*-explicit-constructor)
        requires(!std::is_const_v<Void>)
    {
        return {data, width, height, format, strides};
    }
};

using ImageView = BasicImageView<void>;
using ConstImageView = BasicImageView<const void>;

}  // namespace polyglaze
