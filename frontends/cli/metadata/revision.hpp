#pragma once

#include <cstdint>

namespace polyglaze::cli {

/// What has happened to a page, and what may be told about it. Each kind of metadata is revised to
/// agree with this.
struct Revision {
    bool keeps_private = false;  ///< The location and serial numbers.

    std::int64_t width = 0;  ///< Of the output.
    std::int64_t height = 0;
    bool is_srgb = false;  ///< Whether the output is.

    /// False if only XMP may tell the orientation, since decoders do not apply that.
    bool is_upright = false;

    bool was_turned = false;      ///< Or mirrored, to make it upright.
    bool was_transposed = false;  ///< Turned so that its axes are swapped.
    bool was_resized = false;     ///< Its upright size has changed, by any step.
    bool was_moved = false;       ///< Its pixels have other coordinates, by a step or a turn.
    bool was_retyped = false;     ///< It has other channels, or another type of sample.
    bool was_converted = false;   ///< It is in another color space.
    bool lost_pages = false;
};

}  // namespace polyglaze::cli
