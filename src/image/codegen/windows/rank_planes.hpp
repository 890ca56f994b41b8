#pragma once

#include "image/codegen/windows/window_builder.hpp"

// A short window's rank on a GPU, by a radix selection that looks at 32 samples in one instruction.
// A work group transposes the keys of its tile into *bit planes* in shared memory, so that a word
// has one bit of 32 keys. Each invocation then finds its pixels' keys one bit at a time, from the
// highest: it keeps a mask of the samples that are still candidates, and counts those with a 0.

namespace polyglaze::image::codegen {

void emit_rank_planes(const WindowBuilder& window);

}  // namespace polyglaze::image::codegen
