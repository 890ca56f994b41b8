#pragma once

#include "matrix.hpp"

// Color spaces as their standards define them. Every function keeps alpha.

namespace polyglaze::test {

inline constexpr Triple d65{0.95047, 1, 1.08883};

/// The XYZ of a chromaticity, with a luminance of 1.
Triple xyz_of_chromaticity(double x, double y);

/// Both take linear light.
Matrix srgb_to_xyz();
Matrix srgb_to_display_p3();

/// With the weights of BT.709, which sRGB shares.
double luma(const Color& color);

/// L from 0 to 100, relative to D65.
Color xyz_to_lab(const Color& xyz);
Color lab_to_xyz(const Color& lab);

/// Hue is from 0 to 1 for a full circle.
Color rgb_to_hsv(const Color& rgb);
Color hsv_to_rgb(const Color& hsv);

/// Between R'G'B' and 8-bit codes, both scaled to 0..1.
struct VideoCoding {
    int standard = 601;  ///< Or 709.
    bool full_range = false;

    Color encode(const Color& rgb) const;
    Color decode(const Color& ycbcr) const;
};

}  // namespace polyglaze::test
