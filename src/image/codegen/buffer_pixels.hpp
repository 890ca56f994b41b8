#pragma once

#include <functional>

#include "image/codegen/pass_builder.hpp"

// Code that loads and stores the pixels of images in buffers. A buffer's array has the stored type,
// or words if a whole pixel of halves, or on a GPU of integers, moves in one access.

namespace polyglaze::image::codegen {

// Each call of these appends the code for one pixel.
using PixelLoader = std::function<Color(const Vec2& pixel)>;
using PixelWriter = std::function<void(const Vec2& pixel, const Color& color)>;

/// Its loads clamp to the pixels that the buffer holds, and so stay inside the buffer. A load from
/// a paged image also marks the page as read, in the page table.
PixelLoader buffer_loader(PassBuilder& builder, const PassKernel::Image& image,
                          const std::string& name);

PixelWriter buffer_writer(PassBuilder& builder, const PassKernel::Image& image,
                          const std::string& name);

/// A float as it is stored in a sample of 8 or 16 bits, in the low bits of a word.
Number sample_code(Number sample, SampleType type);

}  // namespace polyglaze::image::codegen
