#pragma once

#include <optional>

#include "polyglaze/embedding.hpp"
#include "polyglaze/halide.h"

// Halide's buffers in Polyglaze's graphs (docs/halide.md). These are in libpolyglaze-halide, and
// may be used on any thread that may run a pipeline on the buffer.

struct halide_buffer_t;

namespace polyglaze {

/// The memory that a buffer has on the device of one of our modules, with no copy. Its dimensions
/// are x, y and perhaps 1 to 4 interleaved channels. Renders keep their order with the module's
/// kernels and copies. The dirty flags are the caller's to keep, and the memory lasts as long as
/// the surface and its images do.
POLYGLAZE_API Surface halide_surface(const halide_buffer_t& buffer,
                                     const std::optional<Encoding>& encoding = std::nullopt);

/// The device that such a surface is on. It is in no list.
POLYGLAZE_API Device halide_device(const halide_buffer_t& buffer);

}  // namespace polyglaze
