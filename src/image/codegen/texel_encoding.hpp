#pragma once

#include "image/codegen/pass_builder.hpp"

// Exact rounding and packing of samples for textures. It uses float arithmetic alone, since old GL
// versions have no bit operations.

namespace polyglaze::image::codegen {

/// Rounds a sample to a value that a texture of that type holds exactly. Drivers round as they
/// like, so a shader leaves them nothing to round.
Number round_for_texture(Number sample, SampleType type);

// On a device that lacks textures of a type, each sample's bytes fill one RGBA8 texel, the least
// significant first. These two functions take any type but `u8`.

Numbers texel_from_sample(Number sample, SampleType type);
Number sample_from_texel(const Numbers& texel, SampleType type);

}  // namespace polyglaze::image::codegen
