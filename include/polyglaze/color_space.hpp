#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "polyglaze/export.hpp"

// What stored numbers mean as colors (docs/color.md). Plain values, usable from any thread.

namespace polyglaze {

/// The transfer function from stored values to light. In light, 1 is the white of paper or of text.
enum class Curve {
    srgb,
    linear,
    data,   ///< Not color (a mask, a measurement): the curve and the primaries are never converted.
    bt709,  ///< The inverse of the camera curve of BT.601, BT.709 and BT.2020.
    pq,     ///< BT.2100, with white at 203 cd/m2.
    hlg,    ///< BT.2100 on a display of 1000 cd/m2, with white at 203.
    unspecified,  ///< It follows from the type of sample and the channels. See `PixelFormat`.
};

enum class Primaries { srgb, display_p3, bt2020 };

/// A color space by the code points of ITU-T H.273, as AVIF, HEIF, PNG and video name it.
struct Cicp {
    int primaries = 1;
    int transfer = 13;

    bool operator==(const Cicp& other) const = default;
};

/// CIE x and y of the primaries and of white. The default is sRGB's.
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
    cmyk,  ///< Four inks, where 0 is none. There is no room for alpha.
    lab,   ///< L* / 100, (a* + 128) / 255 and (b* + 128) / 255.
};

/// A handle to an immutable color space: an ICC profile, or primaries and a curve. Copies are
/// cheap, and two that were made from the same description compare equal. The functions that make
/// one raise `invalid_argument` if that is wrong, and `unsupported` if it cannot be applied.
class POLYGLAZE_API ColorSpace {
public:
    /// Counts the handles. The library derives the description from it.
    struct Shared {
        virtual ~Shared() = default;
        mutable std::atomic<std::size_t> handles = 0;
    };

    /// No color space. The members that describe one must not be called on it.
    constexpr ColorSpace() noexcept = default;

    /// The curve is neither `data` nor `unspecified`.
    static ColorSpace of(Curve curve, Primaries primaries = Primaries::srgb);

    static ColorSpace from_icc(std::span<const std::byte> profile);

    /// A code of 2, which is "unspecified", counts as sRGB's.
    static ColorSpace from_cicp(const Cicp& codes);

    /// Light is the stored value to the power of `gamma`. Without one, the curve is sRGB's.
    static ColorSpace from_chromaticities(const Chromaticities& chromaticities,
                                          std::optional<double> gamma);

    /// CIE L*a*b* with the white D50, as in TIFF and in ICC profiles.
    static ColorSpace lab();

    ColorModel model() const;

    /// Whether its curve is PQ or HLG.
    bool is_hdr() const;

    /// Whether it is sRGB, however that was described, so that a file needs no tag for it.
    bool is_srgb() const;

    /// Whether colors can be converted to it. A scanner's profile may only convert from it.
    bool is_writable() const;

    /// Whether `from_icc` made it.
    bool is_from_icc() const;

    /// The profile that it was made from, or else an equivalent one for that many channels. It is
    /// empty for PQ and HLG, and lasts as long as this color space.
    std::span<const std::byte> icc(int channels = 3) const;

    /// Its code points, if it has any.
    std::optional<Cicp> cicp() const;

    /// Its primaries, unless it is made of tables.
    std::optional<Chromaticities> chromaticities() const;

    /// Its curve's exponent, if the curve is one power: 1 for linear light.
    std::optional<double> gamma() const;

    constexpr explicit operator bool() const noexcept { return shared_ != nullptr; }

    constexpr bool operator==(const ColorSpace& other) const {
        return shared_ == other.shared_ || (*this && other && equals(other));
    }

    // The handles are counted here, and not by a `std::shared_ptr`, so that a `PixelFormat` can be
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

    /// For the library.
    const Shared* shared() const noexcept { return shared_; }

private:
    bool equals(const ColorSpace& other) const;

    const Shared* shared_ = nullptr;
};

}  // namespace polyglaze
