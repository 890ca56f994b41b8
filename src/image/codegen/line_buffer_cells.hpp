#pragma once

#include "image/codegen/pass_builder.hpp"

// Code that stores and loads the cells of a line buffer, in a work group's shared memory.

namespace polyglaze::image::codegen {

/// A pixel as its work group knows it: `x` counts from the left edge of the group's column, and `y`
/// is the row in the image.
using Cell = Vec2;

/// A `LineBufferGeometry` inside the kernel: constants, or else the numbers of its argument.
struct KernelGeometry {
    Number first_cell;
    Number width;
    Number rows;
    Number margin;
};

KernelGeometry load_geometry(PassBuilder& builder, const PassKernel::LineBuffer& buffer);

class LineBufferCells {
public:
    /// Declares the shared memory of all the kernel's line buffers, in their order.
    static std::vector<LineBufferCells> declare_all(PassBuilder& builder, const PassKernel& kernel);

    LineBufferCells(PassBuilder& builder, const PassKernel::LineBuffer& buffer,
                    std::vector<ir::ArrayRef> arrays);

    void store(const Cell& cell, const Color& color) const;

    /// `offset` must be within the buffer's halo.
    Color load(const Cell& cell, const Vec2& offset) const;

private:
    Number index_of(const Cell& cell, const Vec2& offset) const;

    const PassKernel::LineBuffer* buffer_;
    KernelGeometry geometry_;

    // On a CPU the lanes of a vector are neighboring pixels, so each channel has an array of its
    // own. Otherwise there is one array, and a cell moves in one access.
    std::vector<ir::ArrayRef> arrays_;
    std::size_t channels_per_array_;
};

}  // namespace polyglaze::image::codegen
