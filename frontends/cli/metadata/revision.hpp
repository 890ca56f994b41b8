#pragma once

#include <cstdint>

namespace polyglaze::cli {

/// How a page has changed between input and output, and whether private data may be kept. Each kind
/// of metadata is updated to agree with this.
struct Revision {
    bool keeps_private = false;  ///< Whether the location and serial numbers are kept.

    std::int64_t width = 0;  ///< The size of the output.
    std::int64_t height = 0;
    bool is_srgb = false;  ///< Whether the output is sRGB.

    /// Whether the pixels are known to be upright. This is false if only XMP may state the
    /// orientation, since decoders do not apply that.
    bool is_upright = false;

    bool was_reoriented = false;  ///< Rotated or mirrored, to make it upright.
    bool was_transposed = false;  ///< Reoriented so that its axes are swapped.
    bool was_resized = false;     ///< Its upright size has changed, by any step.
    bool was_moved = false;       ///< Its pixels have moved, by a step or by reorienting.
    bool was_retyped = false;     ///< It has other channels, or another type of sample.
    bool was_converted = false;   ///< It is in another color space.
    bool lost_pages = false;
};

}  // namespace polyglaze::cli
