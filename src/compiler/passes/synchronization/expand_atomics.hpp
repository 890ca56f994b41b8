#pragma once

#include "compiler/passes/legalize.hpp"

namespace polyglaze::ir {

/// Replaces the atomic operations on floating-point numbers that a device lacks by compare-and-swap
/// loops. An array that needs one becomes an array of integers, since only those can be swapped. So
/// the only such operation that a back end sees is `add`, on the types that it lists.
///
/// Raises `unsupported` if the program needs atomics of 64 bits, and the device has none.
void expand_atomics(Program& program, const Features& features);

}  // namespace polyglaze::ir
