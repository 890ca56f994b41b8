#pragma once

#include <cstdint>

#include "formats/gif/gif.hpp"

namespace polyglaze::cli {

/// Dithers the opaque pixels of a rectangle to at most 255 colors, which leaves an entry of the
/// palette for transparency. Alpha does not change.
void reduce_to_gif_palette(GifPixels& pixels, std::int64_t width);

}  // namespace polyglaze::cli
