#pragma once

#include <string>

#include "support.hpp"

// Small images for tests, and what files say about them.

namespace cli_test::pixels {

inline constexpr VipsBandFormat u8 = VIPS_FORMAT_UCHAR;
inline constexpr VipsBandFormat u16 = VIPS_FORMAT_USHORT;
inline constexpr VipsBandFormat f32 = VIPS_FORMAT_FLOAT;

/// An image of 32x32 equal pixels.
inline VImage flat(VipsBandFormat format, const Samples& pixel) {
    const int channels = static_cast<int>(pixel.size());
    return make_image(1, channels, format, pixel).replicate(32, 32);
}

inline VImage labeled(const VImage& image, VipsInterpretation interpretation) {
    return image.copy(VImage::option()->set("interpretation", interpretation));
}

/// The image's ICC profile, or an empty string.
inline std::string profile_of(const VImage& image) {
    if (image.get_typeof(VIPS_META_ICC_NAME) == 0) {
        return {};
    }
    std::size_t size = 0;
    const void* bytes = image.get_blob(VIPS_META_ICC_NAME, &size);
    return {static_cast<const char*>(bytes), size};
}

inline Samples pixel_at(const VImage& image, int x = 0, int y = 0) {
    return samples_of(image.crop(x, y, 1, 1));
}

/// A matcher for `Samples`.
inline auto is_near(const Samples& expected, double tolerance) {
    return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

}  // namespace cli_test::pixels
