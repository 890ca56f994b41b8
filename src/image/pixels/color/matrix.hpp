#pragma once

#include <array>

#include "polyglaze/color_space.hpp"

// The 3x3 matrices that convert between primaries, CIE XYZ and white points.

namespace polyglaze::color {

using Vector = std::array<double, 3>;

struct Matrix {
    std::array<Vector, 3> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

    static Matrix diagonal(const Vector& factors);
    static Matrix from_columns(const Vector& first, const Vector& second, const Vector& third);
};

Vector operator*(const Matrix& matrix, const Vector& vector);
Matrix operator*(const Matrix& left, const Matrix& right);

/// Raises `invalid_argument` if the matrix is singular.
Matrix inverse(const Matrix& matrix);

bool is_near(const Matrix& one, const Matrix& other, double tolerance);

/// The white point of ICC profiles, as XYZ.
inline constexpr Vector d50{0.9642, 1, 0.8249};

/// The white point of sRGB, as XYZ.
inline constexpr Vector d65{0.3127 / 0.3290, 1, (1 - 0.3127 - 0.3290) / 0.3290};

/// The matrix from linear RGB to XYZ under the same white point.
Matrix rgb_to_xyz(const Chromaticities& chromaticities);

/// The inverse of `rgb_to_xyz`.
Chromaticities chromaticities_of(const Matrix& to_xyz);

/// The matrix from XYZ under that white point to linear sRGB, with Bradford's adaptation.
Matrix xyz_to_srgb(const Vector& white);

/// The matrix from linear RGB to linear sRGB, adapted so that white stays white.
Matrix rgb_to_srgb(const Chromaticities& chromaticities);

}  // namespace polyglaze::color
