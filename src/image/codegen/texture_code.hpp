#pragma once

#include <string>
#include <string_view>

#include "image/pixels/layout.hpp"

// GLSL for images in textures.
//
// An image called NAME has the uniform `ivec4 NAME_rect` of pixel_code.hpp, and `ivec3 NAME_at`:
// its pixel p starts at the texel `at.xy + p * ivec2(texels for each pixel, at.z)`.

namespace polyglaze::image {

/// What the functions below need before them.
std::string texture_prelude();

/// Defines `vec4 load_NAME(ivec2)`, which clamps to the rectangle.
std::string texture_load_function(std::string_view name, const Packing& packing);

/// The output NAME of a fragment shader, and a `main` that sets it from `vec4 compute(ivec2)`.
std::string drawing_main(std::string_view name, const Packing& packing);

}  // namespace polyglaze::image
