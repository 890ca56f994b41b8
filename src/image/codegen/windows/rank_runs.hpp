#pragma once

#include "image/codegen/windows/window_builder.hpp"

// A window's rank on a GPU. Each invocation takes a *run* of pixels down one column, and slides a
// histogram along it, as in Huang's algorithm. That costs two rows of the window for each pixel.
//
// The histogram lies in shared memory, and has only 256 bins. So it finds one byte of each pixel's
// key at a time, from the top. For each further byte it slides along each stretch of pixels whose
// keys agree so far, and counts only the values that agree too. It stops where no such value has
// any lower bits, so 8-bit samples take one slide.

namespace polyglaze::image::codegen {

/// The bytes in a key, for samples whose levels are known and for any floats.
constexpr std::int64_t rank_key_bytes(bool has_levels) {
    return has_levels ? 2 : 4;
}

/// A bound on the iterations of all the loops of one invocation, for a run of that length.
std::int64_t rank_run_iterations(const Reach& reach, const SampleLevels& levels, std::int64_t run);

void emit_rank_runs(const WindowBuilder& window);

}  // namespace polyglaze::image::codegen
