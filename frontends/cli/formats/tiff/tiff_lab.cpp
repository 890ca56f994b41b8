#include "formats/tiff/tiff_lab.hpp"

#include <algorithm>

#include "formats/common/sample_range.hpp"

namespace polyglaze::cli {
namespace {

/// Scales a 16-bit Lab value to the whole range. TIFF stores 256 times the 8-bit value, whereas the
/// whole range needs 257 times.
std::uint32_t stretch_lab(std::uint32_t value) {
    return std::min((value * 257 + 128) / 256, 65535U);
}

}  // namespace

void decode_tiff_lab(std::span<std::byte> pixels, const PixelFormat& format, bool is_icc_lab) {
    const int channels = format.channels;
    if (format.type == SampleType::f32) {
        change_channels<float>(pixels, channels, 0, 1, [](double l) { return l / 100; });
        change_channels<float>(pixels, channels, 1, 3, [](double ab) { return (ab + 128) / 255; });
    } else if (format.type == SampleType::u16 && is_icc_lab) {
        change_channels<std::uint16_t>(pixels, channels, 0, 3, stretch_lab);
    } else if (format.type == SampleType::u16) {
        change_channels<std::uint16_t>(pixels, channels, 1, 3,
                                       [](std::uint32_t ab) { return stretch_lab(ab ^ 0x8000); });
    } else if (!is_icc_lab) {
        change_channels<std::uint8_t>(pixels, channels, 1, 3, [](int ab) { return ab ^ 0x80; });
    }
}

void encode_tiff_lab(std::span<std::byte> pixels, const PixelFormat& format) {
    const int channels = format.channels;
    if (format.type == SampleType::f32) {
        change_channels<float>(pixels, channels, 0, 1, [](double l) { return l * 100; });
        change_channels<float>(pixels, channels, 1, 3, [](double ab) { return ab * 255 - 128; });
    } else if (format.type == SampleType::u16) {
        change_channels<std::uint16_t>(pixels, channels, 1, 3, [](std::uint32_t ab) {
            return ((ab * 256 + 128) / 257) ^ 0x8000;
        });
    } else {
        change_channels<std::uint8_t>(pixels, channels, 1, 3, [](int ab) { return ab ^ 0x80; });
    }
}

}  // namespace polyglaze::cli
