#pragma once

#include <cstdint>

#include "formats/gif/gif.hpp"

namespace polyglaze::cli {

/// Leaves the opaque pixels of a rectangle with at most 255 colours. It chooses those by splitting
/// the cluster with the most variance, and dithers as Floyd and Steinberg do. The quantiser in
/// libvips is an optional part of it, and common builds lack it.
void reduce_to_gif_palette(GifPixels& pixels, std::int64_t width);

}  // namespace polyglaze::cli
