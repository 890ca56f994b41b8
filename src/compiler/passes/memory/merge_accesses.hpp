#pragma once

#include <cstdint>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Load and store merging, for a GPU: accesses to neighboring elements of a buffer become one
/// access of up to 16 bytes. Narrow integers then move as words.
///
/// The accesses must be in one statement list, their indices must differ only by constants, and
/// those indices must show the alignment, as in `4 * a + 8 * b + 1`. A program that learns of an
/// alignment only as it runs can test for it, and then write `(a >> 2) * 4` in place of `a`.
/// Indices are compared after `simplify`.
///
/// Every buffer must start at a multiple of 16 bytes. Stores are reordered, so the program must not
/// store different values to one element of a buffer that it never reads.
///
/// Wide accesses go through a further array that views the same buffer. No view is added once the
/// program uses `max_buffers` buffers and textures.
void merge_accesses(Program& program, std::uint64_t max_buffers);

}  // namespace polyglaze::ir
