#pragma once

#include "compiler/passes/legalize.hpp"

// Passes on the code that takes samples out of words and puts them in. They are for scalar programs
// on a GPU, keep the bits of every result, and leave copies and dead code.

namespace polyglaze::ir {

/// Gives a byte or a half of a word its own narrow type where it is converted to a float. That is
/// how narrowing and tabulation know a sample.
void expose_samples(Program& program);

/// Turns each shared array of narrow integers into one of words, if all its runs fill whole words.
void pack_narrow_arrays(Program& program);

/// Assembles each word that only moves bytes straight from their origins, so that a pixel which is
/// unpacked and packed again is a copy. With `permute_bytes`, a sample also becomes a float without
/// the conversion that a GPU is slow at.
void combine_byte_moves(Program& program, const Features& features);

}  // namespace polyglaze::ir
