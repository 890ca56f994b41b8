#pragma once

#include "image/codegen/pass_builder.hpp"

// Code that stores and loads the cells of a line buffer, in the shared memory of a GPU's work
// group.

namespace polyglaze::image::codegen {

/// A pixel as its work group knows it: `x` counts from the left edge of the group's column, and `y`
/// is the row in the image.
using Cell = Vec2;

class LineBufferCells {
public:
    /// Declares the buffer's shared memory.
    LineBufferCells(PassBuilder& builder, const PassKernel::LineBuffer& buffer, std::string name);

    void store(const Cell& cell, const Color& color) const;

    /// `offset` must be within the buffer's halo.
    Color load(const Cell& cell, const Vec2& offset) const;

private:
    Number index_of(const Cell& cell, const Vec2& offset) const;

    const PassKernel::LineBuffer* buffer_;
    ir::ArrayRef cells_;
};

}  // namespace polyglaze::image::codegen
