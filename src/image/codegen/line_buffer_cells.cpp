#include "image/codegen/line_buffer_cells.hpp"

#include <span>

namespace polyglaze::image::codegen {

LineBufferCells::LineBufferCells(PassBuilder& builder, const PassKernel::LineBuffer& buffer,
                                 const PassKernel::Blocks& blocks, const std::string& name)
    : buffer_(&buffer), channels_per_array_(blocks.runs_as_loop ? 1 : 4) {
    const auto length = buffer.width * buffer.rows * static_cast<std::int64_t>(channels_per_array_);
    for (std::size_t first = 0; first < 4; first += channels_per_array_) {
        const std::string suffix = "_" + std::string("rgba").substr(first, channels_per_array_);
        arrays_.push_back(builder.shared_array(ir::Scalar::f32, length, name + suffix));
    }
}

/// The rows are reused in a circle. The horizontal offset is added last, so that the taps of a row
/// share the rest of the sum.
Number LineBufferCells::index_of(const Cell& cell, const Vec2& offset) const {
    const Number row = (cell.y + offset.y) & (buffer_->rows - 1);
    return row * buffer_->width + buffer_->margin + cell.x + offset.x;
}

void LineBufferCells::store(const Cell& cell, const Color& color) const {
    const Number zero = cell.x.literal(0);
    const Number index = index_of(cell, {zero, zero});
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
        const auto part = std::span(color).subspan(i * channels_per_array_, channels_per_array_);
        arrays_[i].store(index, {part.begin(), part.end()});
    }
}

Color LineBufferCells::load(const Cell& cell, const Vec2& offset) const {
    // Along an axis with no halo, the offset is known to be 0.
    const Number zero = cell.x.literal(0);
    const auto [has_halo_x, has_halo_y] = buffer_->has_halo;
    const Number index =
        index_of(cell, {has_halo_x ? offset.x : zero, has_halo_y ? offset.y : zero});
    Color color;
    for (const ir::ArrayRef& array : arrays_) {
        const Numbers part = array.load(index, channels_per_array_);
        color.insert(color.end(), part.begin(), part.end());
    }
    return color;
}

}  // namespace polyglaze::image::codegen
