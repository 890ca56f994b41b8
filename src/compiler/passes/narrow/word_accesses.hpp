#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Turns loads and stores of four narrow samples of a buffer into ones of 32-bit words, in each
/// parallel loop that computes in floats or only moves such pixels. There a vector of words needs
/// no shuffles: a sample is a shift and a mask away. Other loops keep their samples in narrow
/// lanes.
///
/// The words are those of a second array with the buffer's slot. The program must be scalar and for
/// a CPU. Afterward it has dead code.
void access_pixels_as_words(Program& program);

}  // namespace polyglaze::ir
