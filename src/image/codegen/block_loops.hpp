#pragma once

#include "image/codegen/buffer_pixels.hpp"
#include "image/codegen/line_buffer_cells.hpp"

// The loops of a compute kernel. A work group moves down its column of the image one block at a
// time. For each block it first fills its line buffers, which run ahead by their reach, and then
// computes the block's pixels.

namespace polyglaze::image::codegen {

/// What the loops do for one pixel.
struct BlockWork {
    std::function<void(std::size_t line_buffer, const Vec2& pixel, const Cell& cell)> fill;
    std::function<Color(const Vec2& pixel, const Cell& cell)> compute;

    /// It is called only for the pixels inside the launch's area.
    PixelWriter write;
};

/// Appends the loops, and sets the size of the work group.
void emit_block_loops(PassBuilder& builder, const PassKernel& kernel, const BlockWork& work);

}  // namespace polyglaze::image::codegen
