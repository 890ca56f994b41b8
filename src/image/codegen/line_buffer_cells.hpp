#pragma once

#include "image/codegen/pass_builder.hpp"

// Code that stores and loads the cells of a line buffer, in a work group's shared memory.

namespace polyglaze::image::codegen {

/// A pixel as its work group knows it: `x` counts from the left edge of the group's column, and `y`
/// is the row in the image.
using Cell = Vec2;

class LineBufferCells {
public:
    LineBufferCells(PassBuilder& builder, const PassKernel::LineBuffer& buffer,
                    const PassKernel::Blocks& blocks, const std::string& name);

    void store(const Cell& cell, const Color& color) const;

    /// `offset` must be within the buffer's halo.
    Color load(const Cell& cell, const Vec2& offset) const;

private:
    Number index_of(const Cell& cell, const Vec2& offset) const;

    const PassKernel::LineBuffer* buffer_;

    // On a CPU the lanes of a vector are neighboring pixels, so each channel has an array of its
    // own. Otherwise there is one array, and a cell moves in one access.
    std::vector<ir::ArrayRef> arrays_;
    std::size_t channels_per_array_;
};

}  // namespace polyglaze::image::codegen
