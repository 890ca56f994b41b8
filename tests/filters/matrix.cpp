#include "matrix.hpp"

namespace polyglaze::test {
namespace {

Triple cross(const Triple& a, const Triple& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double dot(const Triple& a, const Triple& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Triple column_of(const Matrix& matrix, int index) {
    return {matrix.rows[0][index], matrix.rows[1][index], matrix.rows[2][index]};
}

}  // namespace

Matrix Matrix::from_columns(const Triple& first, const Triple& second, const Triple& third) {
    const Matrix transposed{{first, second, third}};
    return {{column_of(transposed, 0), column_of(transposed, 1), column_of(transposed, 2)}};
}

Matrix Matrix::diagonal(const Triple& values) {
    return from_columns({values[0], 0, 0}, {0, values[1], 0}, {0, 0, values[2]});
}

Matrix Matrix::from_basis(const Triple& first, const Triple& second, const Triple& third,
                          const Triple& sum) {
    const Matrix unscaled = from_columns(first, second, third);
    return unscaled * diagonal(unscaled.inverse() * sum);
}

Matrix Matrix::inverse() const {
    const auto& [a, b, c] = rows;
    const double scale = 1 / dot(a, cross(b, c));
    return from_columns(cross(b, c), cross(c, a), cross(a, b)) * diagonal({scale, scale, scale});
}

Triple Matrix::operator*(const Triple& column) const {
    return {dot(rows[0], column), dot(rows[1], column), dot(rows[2], column)};
}

Matrix Matrix::operator*(const Matrix& other) const {
    return from_columns(*this * column_of(other, 0), *this * column_of(other, 1),
                        *this * column_of(other, 2));
}

Color Matrix::applied_to(const Color& color) const {
    const Triple result = *this * Triple{color[0], color[1], color[2]};
    return {result[0], result[1], result[2], color[3]};
}

std::vector<double> Matrix::by_columns() const {
    std::vector<double> numbers(9);
    for (int i = 0; i < 9; ++i) {
        numbers[i] = rows[i % 3][i / 3];
    }
    return numbers;
}

}  // namespace polyglaze::test
