#pragma once

#include "compiler/lower/numbers.hpp"
#include "polyglaze/texels.hpp"

// Converts between a texel's four components and its stored words. A texel that is narrower than a
// word is in the low bits.

namespace polyglaze::compiler {

/// Channels that the format lacks are 0, and a missing alpha is 1.
Numbers decode_texel(const Numbers& words, const TexelFormat& format);

/// Clamps and rounds to nearest.
Numbers encode_texel(const Numbers& components, const TexelFormat& format);

}  // namespace polyglaze::compiler
