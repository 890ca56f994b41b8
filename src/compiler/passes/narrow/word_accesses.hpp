#pragma once

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Makes the parallel loops that compute in floats load and store the narrow samples of buffers as
/// 32-bit integers, so that they need no vectors of narrow lanes. Other loops keep those.
///
/// A pixel of four samples becomes one word or two, in a second array with the buffer's slot, and a
/// sample is then a shift and a mask away. So it does in a loop that only moves such pixels. Any
/// other sample is extended or truncated by the access itself.
///
/// The program must be scalar and for a CPU. Afterward it has dead code.
void access_samples_as_words(Program& program);

}  // namespace polyglaze::ir
