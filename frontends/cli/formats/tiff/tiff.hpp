#pragma once

#include "formats/codec.hpp"

// TIFF through libtiff.

namespace polyglaze::cli {

OpenDecoder open_tiff;

/// Writes interleaved strips, normally without compression. It writes BigTIFF only if the pages
/// need it.
Encode encode_tiff;

}  // namespace polyglaze::cli
