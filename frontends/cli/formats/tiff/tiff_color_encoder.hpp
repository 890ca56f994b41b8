#pragma once

#include <cstddef>
#include <span>

#include "formats/codec.hpp"
#include "formats/tiff/tiff_file.hpp"

namespace polyglaze::cli {

/// Sets the tags that say what a page's pixels mean. Its `layout` may be the `TiffSamples` that it
/// was read from.
void write_tiff_color(TiffFile& file, const Page& page);

/// Converts some of a page's pixels, in place, to the numbers that those tags call for.
void encode_tiff_color(std::span<std::byte> pixels, const Page& page);

}  // namespace polyglaze::cli
