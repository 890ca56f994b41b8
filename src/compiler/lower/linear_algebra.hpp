#pragma once

#include "compiler/lower/numbers.hpp"

// Operations on vectors and matrices. A matrix is the list of its scalars, column by column.

namespace polyglaze::compiler {

Numbers scaled(const Numbers& vector, Number factor);
Numbers difference(const Numbers& a, const Numbers& b);
Numbers cross(const Numbers& a, const Numbers& b);

/// The matrix product. `inner` is the number of columns of `left`, and of rows of `right`.
Numbers product(const Numbers& left, const Numbers& right, std::size_t inner);
Numbers transposed(const Numbers& matrix, std::size_t columns);
Number determinant(const Numbers& matrix);
Numbers inverse(const Numbers& matrix);

}  // namespace polyglaze::compiler
