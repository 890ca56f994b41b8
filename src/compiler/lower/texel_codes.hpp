#pragma once

#include "compiler/lower/number.hpp"
#include "polyglaze/texels.hpp"

// Between a texel's four components and its bits. A texel narrower than a word has the low bits of
// one.

namespace polyglaze::compiler {

/// Channels that the format lacks are 0, and alpha 1.
Numbers decode_texel(const Numbers& words, const TexelFormat& format);

/// Clamps and rounds to nearest.
Numbers encode_texel(const Numbers& components, const TexelFormat& format);

}  // namespace polyglaze::compiler
