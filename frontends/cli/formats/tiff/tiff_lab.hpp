#pragma once

#include <cstddef>
#include <span>

#include "polyglaze/pixels.hpp"

// Converts `u8`, `u16` or `f32` pixels between TIFF's numbers for Lab and those of
// `ColorModel::lab`.

namespace polyglaze::cli {

/// In CIELab, a* and b* are signed; in ICCLab they are unsigned, with an offset.
void decode_tiff_lab(std::span<std::byte> pixels, const PixelFormat& format, bool is_icc_lab);

/// Converts to CIELab.
void encode_tiff_lab(std::span<std::byte> pixels, const PixelFormat& format);

}  // namespace polyglaze::cli
