#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

// Plain values that describe pixels in memory, usable from any thread.

namespace polyglaze {

/// How one channel of one pixel is stored, in the host's byte order. Integers stand for 0..1.
enum class SampleType { u8, u16, f16, f32 };

/// The order of the colour channels. Alpha is always last.
enum class ChannelOrder { rgb, bgr };

enum class Curve {
    srgb,
    linear,
    data,  ///< Not colour (a mask, a depth map): the curve and the primaries are never converted.
};

enum class Primaries { srgb, display_p3 };

enum class Alpha {
    straight,
    premultiplied,  ///< The stored colour, curve and all, has been multiplied by alpha.
};

/// What stored values mean.
struct Encoding {
    Curve curve = Curve::srgb;
    Primaries primaries = Primaries::srgb;
    Alpha alpha = Alpha::straight;

    bool operator==(const Encoding& other) const = default;
};

struct PixelFormat {
    SampleType type = SampleType::u8;
    int channels = 4;  ///< 1: grey. 2: grey and alpha. 3: colour. 4: colour and alpha.
    ChannelOrder order = ChannelOrder::rgb;
    /// If not given, integers have the sRGB curve and floats are linear.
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
    if (type == SampleType::u8) {
        return 1;
    }
    return type == SampleType::f32 ? 4 : 2;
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
