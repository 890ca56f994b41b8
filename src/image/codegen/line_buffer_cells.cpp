#include "image/codegen/line_buffer_cells.hpp"

#include <fmt/format.h>

#include <span>
#include <utility>

namespace polyglaze::image::codegen {

LineBufferCells::LineBufferCells(PassBuilder& builder, const PassKernel::LineBuffer& buffer,
                                 std::string name)
    : buffer_(&buffer),
      cells_(
          builder.shared_array(ir::Scalar::f32, 4 * buffer.width * buffer.rows, std::move(name))) {}

/// The rows are reused in a circle. The horizontal offset is added last, so that the taps of a row
/// share the rest of the sum.
Number LineBufferCells::index_of(const Cell& cell, const Vec2& offset) const {
    const Number row = (cell.y + offset.y) & (buffer_->rows - 1);
    return row * buffer_->width + buffer_->margin + cell.x + offset.x;
}

void LineBufferCells::store(const Cell& cell, const Color& color) const {
    const Number zero = cell.x.literal(0);
    cells_.store(index_of(cell, {zero, zero}), color);
}

Color LineBufferCells::load(const Cell& cell, const Vec2& offset) const {
    // Along an axis with no halo, the offset is known to be 0.
    const Number zero = cell.x.literal(0);
    const auto [has_halo_x, has_halo_y] = buffer_->edge.has_reach;
    const Number index =
        index_of(cell, {has_halo_x ? offset.x : zero, has_halo_y ? offset.y : zero});
    return cells_.load(index, 4);
}

}  // namespace polyglaze::image::codegen
