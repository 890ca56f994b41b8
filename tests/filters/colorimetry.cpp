#include "colorimetry.hpp"

#include <algorithm>
#include <cmath>

namespace polyglaze::test {
namespace {

// CIE 15's constants, as exact fractions.
constexpr double lab_epsilon = 216.0 / 24389;
constexpr double lab_kappa = 24389.0 / 27;

Matrix srgb_primaries(const Triple& white) {
    return Matrix::from_basis(xyz_of_chromaticity(0.64, 0.33), xyz_of_chromaticity(0.30, 0.60),
                              xyz_of_chromaticity(0.15, 0.06), white);
}

/// The matrix from R'G'B' to codes, without the offset of black.
Matrix matrix_of(const VideoCoding& coding) {
    const double red = coding.standard == 601 ? 0.299 : 0.2126;
    const double blue = coding.standard == 601 ? 0.114 : 0.0722;
    const double green = 1 - red - blue;
    const Matrix differences{
        {{{red, green, blue}, {-red, -green, 1 - blue}, {1 - red, -green, -blue}}}};
    const double luma_span = coding.full_range ? 1 : 219.0 / 255;
    const double chroma_span = coding.full_range ? 1 : 224.0 / 255;
    const Triple scales{luma_span, chroma_span / (2 - 2 * blue), chroma_span / (2 - 2 * red)};
    return Matrix::diagonal(scales) * differences;
}

Color black_of(const VideoCoding& coding) {
    return {coding.full_range ? 0 : 16.0 / 255, 128.0 / 255, 128.0 / 255, 0};
}

}  // namespace

Triple xyz_of_chromaticity(double x, double y) {
    return {x / y, 1, (1 - x - y) / y};
}

Matrix srgb_to_xyz() {
    return srgb_primaries(d65);
}

Matrix srgb_to_display_p3() {
    const Triple white = xyz_of_chromaticity(0.3127, 0.3290);
    const Matrix p3_to_xyz =
        Matrix::from_basis(xyz_of_chromaticity(0.680, 0.320), xyz_of_chromaticity(0.265, 0.690),
                           xyz_of_chromaticity(0.150, 0.060), white);
    return p3_to_xyz.inverse() * srgb_primaries(white);
}

double luma(const Color& color) {
    return 0.2126 * color[0] + 0.7152 * color[1] + 0.0722 * color[2];
}

Color xyz_to_lab(const Color& xyz) {
    Triple f{};
    for (int i = 0; i < 3; ++i) {
        const double share = xyz[i] / d65[i];
        f[i] = share > lab_epsilon ? std::cbrt(share) : (lab_kappa * share + 16) / 116;
    }
    return {116 * f[1] - 16, 500 * (f[0] - f[1]), 200 * (f[1] - f[2]), xyz[3]};
}

Color lab_to_xyz(const Color& lab) {
    const double middle = (lab[0] + 16) / 116;
    const Triple f{middle + lab[1] / 500, middle, middle - lab[2] / 200};
    Color xyz = lab;
    for (int i = 0; i < 3; ++i) {
        const double cube = std::pow(f[i], 3);
        xyz[i] = d65[i] * (cube > lab_epsilon ? cube : (116 * f[i] - 16) / lab_kappa);
    }
    return xyz;
}

Color rgb_to_hsv(const Color& rgb) {
    const auto [red, green, blue, alpha] = rgb;
    const double value = std::max({red, green, blue});
    const double chroma = value - std::min({red, green, blue});
    if (chroma == 0) {
        return {0, 0, value, alpha};
    }
    double degrees = 240 + 60 * (red - green) / chroma;
    if (value == red) {
        degrees = std::fmod(360 + 60 * (green - blue) / chroma, 360);
    } else if (value == green) {
        degrees = 120 + 60 * (blue - red) / chroma;
    }
    return {degrees / 360, chroma / value, value, alpha};
}

Color hsv_to_rgb(const Color& hsv) {
    const auto [hue, saturation, value, alpha] = hsv;
    const double sector = std::floor(6 * hue);
    const double low = value * (1 - saturation);
    const double falling = value * (1 - saturation * (6 * hue - sector));
    const double rising = value + low - falling;
    switch (static_cast<int>(sector) % 6) {
        case 0: return {value, rising, low, alpha};
        case 1: return {falling, value, low, alpha};
        case 2: return {low, value, rising, alpha};
        case 3: return {low, falling, value, alpha};
        case 4: return {rising, low, value, alpha};
        default: return {value, low, falling, alpha};
    }
}

Color VideoCoding::encode(const Color& rgb) const {
    Color codes = matrix_of(*this).applied_to(rgb);
    std::ranges::transform(codes, black_of(*this), codes.begin(), std::plus());
    return codes;
}

Color VideoCoding::decode(const Color& ycbcr) const {
    Color above_black{};
    std::ranges::transform(ycbcr, black_of(*this), above_black.begin(), std::minus());
    return matrix_of(*this).inverse().applied_to(above_black);
}

}  // namespace polyglaze::test
