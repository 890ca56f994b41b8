#pragma once

#include <array>
#include <vector>

#include "reference.hpp"

namespace polyglaze::test {

using Triple = std::array<double, 3>;

/// A 3x3 matrix by rows, as standards print them.
struct Matrix {
    std::array<Triple, 3> rows;

    static Matrix from_columns(const Triple& first, const Triple& second, const Triple& third);
    static Matrix diagonal(const Triple& values);

    /// The matrix whose columns are multiples of the first three, and add up to the fourth.
    static Matrix from_basis(const Triple& first, const Triple& second, const Triple& third,
                             const Triple& sum);

    Matrix inverse() const;

    Triple operator*(const Triple& column) const;
    Matrix operator*(const Matrix& other) const;

    /// Keeps alpha.
    Color applied_to(const Color& color) const;

    /// The entries by columns, as a filter takes them.
    std::vector<double> by_columns() const;
};

}  // namespace polyglaze::test
