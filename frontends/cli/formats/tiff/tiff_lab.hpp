#pragma once

#include <cstddef>
#include <span>

#include "polyglaze/pixels.hpp"

// Changes `u8`, `u16` or `f32` pixels between TIFF's numbers for Lab and those of
// `ColorModel::lab`.

namespace polyglaze::cli {

/// CIELab's a* and b* have a sign, and ICCLab's an offset.
void decode_tiff_lab(std::span<std::byte> pixels, const PixelFormat& format, bool is_icc_lab);

/// Gives CIELab.
void encode_tiff_lab(std::span<std::byte> pixels, const PixelFormat& format);

}  // namespace polyglaze::cli
