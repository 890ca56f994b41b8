#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "polyglaze/export.hpp"

// Color spaces: what stored numbers mean as colors (docs/color.md). Any thread may use these types.

namespace polyglaze {

/// The transfer function from stored values to linear light, in which 1 is diffuse white (paper or
/// text).
enum class Curve {
    srgb,
    linear,
    data,         ///< Not color, but a mask or a measurement: the values are never converted.
    bt709,        ///< The inverse of the camera curve of BT.601, BT.709 and BT.2020.
    pq,           ///< BT.2100, with white at 203 cd/m2.
    hlg,          ///< BT.2100 on a display of 1000 cd/m2, with white at 203.
    unspecified,  ///< The default for the sample type and the channels. See `PixelFormat`.
};

enum class Primaries { srgb, display_p3, bt2020 };

/// A color space given by the code points of ITU-T H.273, as in AVIF, HEIF, PNG and video.
struct Cicp {
    int primaries = 1;
    int transfer = 13;

    bool operator==(const Cicp& other) const = default;
};

/// The CIE x and y of the primaries and of the white point. The defaults are sRGB's.
struct Chromaticities {
    std::array<double, 2> red{0.64, 0.33};
    std::array<double, 2> green{0.30, 0.60};
    std::array<double, 2> blue{0.15, 0.06};
    std::array<double, 2> white{0.3127, 0.3290};

    bool operator==(const Chromaticities& other) const = default;
};

/// What a color space's channels are.
enum class ColorModel {
    rgb,
    grey,
    cmyk,  ///< Four inks, where 0 means no ink. There is no alpha channel.
    lab,   ///< L* / 100, (a* + 128) / 255 and (b* + 128) / 255.
};

/// A handle to an immutable color space: an ICC profile, or primaries and a curve. Copies are
/// cheap, and two that were made from the same description compare equal. The factory functions
/// raise `invalid_argument` if the description is wrong, and `unsupported` if Polyglaze cannot
/// apply it.
class POLYGLAZE_API ColorSpace {
public:
    /// The reference count. The library's internal description derives from this struct.
    struct Shared {
        virtual ~Shared() = default;
        mutable std::atomic<std::size_t> handles = 0;
    };

    /// An empty handle. Do not call the members that describe a color space on it.
    constexpr ColorSpace() noexcept = default;

    /// The curve must be neither `data` nor `unspecified`.
    static ColorSpace of(Curve curve, Primaries primaries = Primaries::srgb);

    static ColorSpace from_icc(std::span<const std::byte> profile);

    /// A code of 2, which means "unspecified", is treated as sRGB's code.
    static ColorSpace from_cicp(const Cicp& codes);

    /// Linear light is the stored value to the power of `gamma`. Without a gamma, the curve is
    /// sRGB's.
    static ColorSpace from_chromaticities(const Chromaticities& chromaticities,
                                          std::optional<double> gamma);

    /// CIE L*a*b* with the white D50, as in TIFF and in ICC profiles.
    static ColorSpace lab();

    ColorModel model() const;

    /// Whether its curve is PQ or HLG.
    bool is_hdr() const;

    /// Whether it is equivalent to sRGB, however it was described. A file then needs no color tag.
    bool is_srgb() const;

    /// Whether colors can be converted to it. A scanner's profile may only convert from it.
    bool is_writable() const;

    /// Whether `from_icc` made it.
    bool is_from_icc() const;

    /// The ICC profile that it was made from, or else an equivalent profile for `channels`
    /// channels. The bytes last as long as this color space. They are empty for PQ and HLG.
    std::span<const std::byte> icc(int channels = 3) const;

    /// Its code points, if it has any.
    std::optional<Cicp> cicp() const;

    /// Its primaries and white point, unless it is defined by lookup tables.
    std::optional<Chromaticities> chromaticities() const;

    /// The exponent of its curve, if that is a pure power function: 1 for linear light.
    std::optional<double> gamma() const;

    constexpr explicit operator bool() const noexcept { return shared_ != nullptr; }

    constexpr bool operator==(const ColorSpace& other) const {
        return shared_ == other.shared_ || (*this && other && equals(other));
    }

    // References are counted here, and not by a `std::shared_ptr`, so that a `PixelFormat` can be
    // `constexpr`.

    constexpr explicit ColorSpace(const Shared* shared) noexcept : shared_(shared) {
        if (shared_ != nullptr) {
            ++shared_->handles;
        }
    }
    constexpr ColorSpace(const ColorSpace& other) noexcept : ColorSpace(other.shared_) {}
    constexpr ColorSpace(ColorSpace&& other) noexcept
        : shared_(std::exchange(other.shared_, nullptr)) {}
    constexpr ColorSpace& operator=(ColorSpace other) noexcept {
        std::swap(shared_, other.shared_);
        return *this;
    }
    constexpr ~ColorSpace() {
        if (shared_ != nullptr && --shared_->handles == 0) {
            delete shared_;
        }
    }

    /// For the library's own use.
    const Shared* shared() const noexcept { return shared_; }

private:
    bool equals(const ColorSpace& other) const;

    const Shared* shared_ = nullptr;
};

}  // namespace polyglaze
