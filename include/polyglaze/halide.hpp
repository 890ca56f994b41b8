#pragma once

#include <optional>

#include "polyglaze/embedding.hpp"
#include "polyglaze/halide.h"

// Using Halide's buffers in Polyglaze's graphs (docs/halide.md). These functions are in
// libpolyglaze-halide. Any thread that may run a Halide pipeline on the buffer may call them.

struct halide_buffer_t;

namespace polyglaze {

/// Wraps, without a copy, the device memory of a buffer that belongs to one of Polyglaze's Halide
/// device modules. The buffer's dimensions are x, y and optionally 1 to 4 interleaved channels.
/// Renders run in order with the module's kernels and copies. The caller must maintain the dirty
/// flags. The memory lasts as long as the surface and its images do.
POLYGLAZE_API Surface halide_surface(const halide_buffer_t& buffer,
                                     const std::optional<Encoding>& encoding = std::nullopt);

/// The device that the buffer's surface is on. It does not appear in `Device::all`.
POLYGLAZE_API Device halide_device(const halide_buffer_t& buffer);

}  // namespace polyglaze
