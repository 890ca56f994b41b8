#pragma once

#include "compiler/lower/number.hpp"

// Vectors, and matrices by columns.

namespace polyglaze::compiler {

Number dot(const Numbers& a, const Numbers& b);
Numbers scaled(const Numbers& vector, Number factor);
Numbers difference(const Numbers& a, const Numbers& b);
Numbers cross(const Numbers& a, const Numbers& b);

/// `inner` is the number of columns of `left`, and of rows of `right`.
Numbers product(const Numbers& left, const Numbers& right, std::size_t inner);
Numbers transposed(const Numbers& matrix, std::size_t columns);
Number determinant(const Numbers& matrix);
Numbers inverse(const Numbers& matrix);

}  // namespace polyglaze::compiler
