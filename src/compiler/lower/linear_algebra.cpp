#include "compiler/lower/linear_algebra.hpp"

#include <cmath>

namespace polyglaze::compiler {
namespace {

std::size_t order_of(const Numbers& square) {
    return static_cast<std::size_t>(std::lround(std::sqrt(square.size())));
}

Number cofactor(const Numbers& matrix, std::size_t column, std::size_t row) {
    const std::size_t order = order_of(matrix);
    Numbers minor;
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        if (i / order != column && i % order != row) {
            minor.push_back(matrix[i]);
        }
    }
    return (column + row) % 2 == 0 ? determinant(minor) : -determinant(minor);
}

}  // namespace

Numbers scaled(const Numbers& vector, Number factor) {
    return ir::map_components({vector}, [&](const Numbers& x) { return x[0] * factor; });
}

Numbers difference(const Numbers& a, const Numbers& b) {
    return ir::map_components({a, b}, [](const Numbers& x) { return x[0] - x[1]; });
}

Numbers cross(const Numbers& a, const Numbers& b) {
    return difference({a[1] * b[2], a[2] * b[0], a[0] * b[1]},
                      {b[1] * a[2], b[2] * a[0], b[0] * a[1]});
}

Numbers product(const Numbers& left, const Numbers& right, std::size_t inner) {
    const std::size_t rows = left.size() / inner;
    Numbers result;
    for (std::size_t column = 0; column < right.size() / inner; ++column) {
        for (std::size_t row = 0; row < rows; ++row) {
            Numbers across;
            Numbers down;
            for (std::size_t k = 0; k < inner; ++k) {
                across.push_back(left[k * rows + row]);
                down.push_back(right[column * inner + k]);
            }
            result.push_back(dot(across, down));
        }
    }
    return result;
}

Numbers transposed(const Numbers& matrix, std::size_t columns) {
    const std::size_t rows = matrix.size() / columns;
    Numbers result;
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        result.push_back(matrix[i % columns * rows + i / columns]);
    }
    return result;
}

Number determinant(const Numbers& matrix) {
    if (matrix.size() == 1) {
        return matrix[0];
    }
    Numbers cofactors;
    for (std::size_t row = 0; row < order_of(matrix); ++row) {
        cofactors.push_back(cofactor(matrix, 0, row));
    }
    return dot(cofactors, matrix);
}

Numbers inverse(const Numbers& matrix) {
    const std::size_t order = order_of(matrix);
    Numbers adjugate;
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        adjugate.push_back(cofactor(matrix, i % order, i / order));
    }
    return scaled(adjugate, 1 / determinant(matrix));
}

}  // namespace polyglaze::compiler
