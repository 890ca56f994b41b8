#pragma once

#include "image/codegen/buffer_pixels.hpp"

// Code for images in textures: loading their pixels, and drawing them as a fragment shader.

namespace polyglaze::image::codegen {

/// Its loads clamp to the pixels that the texture holds.
PixelLoader texture_loader(PassBuilder& builder, const PassKernel::Image& image,
                           const std::string& name);

/// Appends the whole of a fragment shader that fills `output` with the pixels that `compute` gives.
void emit_draw(PassBuilder& builder, const PassKernel::Image& output, const PixelLoader& compute);

}  // namespace polyglaze::image::codegen
