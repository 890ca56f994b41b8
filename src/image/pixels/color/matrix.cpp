#include "image/pixels/color/matrix.hpp"

#include <cmath>

#include "base/fail.hpp"

namespace polyglaze::color {
namespace {

constexpr Vector ones{1, 1, 1};

double dot(const Vector& a, const Vector& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Vector cross(const Vector& a, const Vector& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Vector column(const Matrix& matrix, std::size_t index) {
    return {matrix.rows[0][index], matrix.rows[1][index], matrix.rows[2][index]};
}

Vector with_z(const std::array<double, 2>& xy) {
    return {xy[0], xy[1], 1 - xy[0] - xy[1]};
}

std::array<double, 2> xy_of(const Vector& xyz) {
    const double sum = dot(xyz, ones);
    return {xyz[0] / sum, xyz[1] / sum};
}

Matrix bradford_adaptation(const Vector& from_white, const Vector& to_white) {
    const Matrix to_cones{
        {{{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}}};
    const Matrix gains =
        Matrix::diagonal(to_cones * to_white) * inverse(Matrix::diagonal(to_cones * from_white));
    return inverse(to_cones) * gains * to_cones;
}

}  // namespace

Matrix Matrix::diagonal(const Vector& factors) {
    return {{{{factors[0], 0, 0}, {0, factors[1], 0}, {0, 0, factors[2]}}}};
}

Matrix Matrix::from_columns(const Vector& first, const Vector& second, const Vector& third) {
    const Matrix transposed{{first, second, third}};
    return {{column(transposed, 0), column(transposed, 1), column(transposed, 2)}};
}

Vector operator*(const Matrix& matrix, const Vector& vector) {
    return {dot(matrix.rows[0], vector), dot(matrix.rows[1], vector), dot(matrix.rows[2], vector)};
}

Matrix operator*(const Matrix& left, const Matrix& right) {
    return Matrix::from_columns(left * column(right, 0), left * column(right, 1),
                                left * column(right, 2));
}

Matrix inverse(const Matrix& matrix) {
    const auto& [a, b, c] = matrix.rows;
    const double determinant = dot(a, cross(b, c));
    if (!std::isfinite(determinant) || std::abs(determinant) < 1e-9) {
        base::fail(ErrorCode::invalid_argument,
                   "the color space's primaries and white do not span any colors");
    }
    const double scale = 1 / determinant;
    return Matrix::diagonal({scale, scale, scale}) *
           Matrix::from_columns(cross(b, c), cross(c, a), cross(a, b));
}

bool is_near(const Matrix& one, const Matrix& other, double tolerance) {
    for (std::size_t row = 0; row < 3; ++row) {
        for (std::size_t index = 0; index < 3; ++index) {
            if (std::abs(one.rows[row][index] - other.rows[row][index]) > tolerance) {
                return false;
            }
        }
    }
    return true;
}

Matrix rgb_to_xyz(const Chromaticities& chromaticities) {
    const auto& [red, green, blue, white] = chromaticities;
    const Matrix unscaled = Matrix::from_columns(with_z(red), with_z(green), with_z(blue));
    const double scale = 1 / white[1];
    const Vector white_xyz = Matrix::diagonal({scale, scale, scale}) * with_z(white);
    return unscaled * Matrix::diagonal(inverse(unscaled) * white_xyz);
}

Chromaticities chromaticities_of(const Matrix& to_xyz) {
    return {xy_of(column(to_xyz, 0)), xy_of(column(to_xyz, 1)), xy_of(column(to_xyz, 2)),
            xy_of(to_xyz * ones)};
}

Matrix xyz_to_srgb(const Vector& white) {
    const Matrix srgb_to_xyz = rgb_to_xyz({});
    return inverse(srgb_to_xyz) * bradford_adaptation(white, srgb_to_xyz * ones);
}

Matrix rgb_to_srgb(const Chromaticities& chromaticities) {
    const Matrix to_xyz = rgb_to_xyz(chromaticities);
    return xyz_to_srgb(to_xyz * ones) * to_xyz;
}

}  // namespace polyglaze::color
