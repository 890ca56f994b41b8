#pragma once

#include <string>

#include "compute/built_shader.hpp"
#include "image/graph/footprint.hpp"

// GLSL for an input that is read through a map. It depends on the kinds of the map's axes, and not
// on its numbers.

namespace polyglaze::image {

/// Defines `ivec2 NAME_place(ivec2 p, ivec2 q)`: the pixel that a read at `q` gets while `p` is
/// being computed. It needs the uniform `ivec2 NAME_reach`.
std::string place_function(const std::string& name, const PixelMap& map);

void bind_map(const std::string& name, const PixelMap& map, compute::ShaderArguments& arguments);

}  // namespace polyglaze::image
