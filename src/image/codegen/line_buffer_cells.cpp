#include "image/codegen/line_buffer_cells.hpp"

#include <fmt/format.h>

#include <span>
#include <utility>

namespace polyglaze::image::codegen {
namespace {

/// Declares `count` arrays, among which the four channels of so many cells are divided.
std::vector<ir::ArrayRef> declare_arrays(PassBuilder& builder, std::int64_t cells, int count,
                                         const std::string& name) {
    const int channels = 4 / count;
    std::vector<ir::ArrayRef> arrays;
    for (int first = 0; first < 4; first += channels) {
        const std::string suffix = "_" + std::string("rgba").substr(first, channels);
        arrays.push_back(builder.shared_array(ir::Scalar::f32, cells * channels, name + suffix));
    }
    return arrays;
}

}  // namespace

KernelGeometry load_geometry(PassBuilder& builder, const PassKernel::LineBuffer& buffer) {
    if (buffer.geometry_slot.words != 0) {
        const Numbers given = builder.integers(buffer.geometry_slot, "line_buffer_geometry");
        return {given[0], given[1], given[2], given[3]};
    }
    const auto [first_cell, width, rows, margin] = buffer.geometry;
    return {builder.integer(first_cell), builder.integer(width), builder.integer(rows),
            builder.integer(margin)};
}

std::vector<LineBufferCells> LineBufferCells::declare_all(PassBuilder& builder,
                                                          const PassKernel& kernel) {
    std::vector<ir::ArrayRef> arrays;
    if (kernel.blocks.shared_cells != 0) {
        arrays = declare_arrays(builder, kernel.blocks.shared_cells, 4, "line_buffers");
    }
    std::vector<LineBufferCells> all;
    for (const PassKernel::LineBuffer& buffer : kernel.line_buffers) {
        if (!kernel.blocks.runs_as_loop) {
            const std::string name = fmt::format("line_buffer{}", all.size());
            arrays = declare_arrays(builder, buffer.geometry.width * buffer.geometry.rows, 1, name);
        }
        all.emplace_back(builder, buffer, arrays);
    }
    return all;
}

LineBufferCells::LineBufferCells(PassBuilder& builder, const PassKernel::LineBuffer& buffer,
                                 std::vector<ir::ArrayRef> arrays)
    : buffer_(&buffer),
      geometry_(load_geometry(builder, buffer)),
      arrays_(std::move(arrays)),
      channels_per_array_(4 / arrays_.size()) {}

/// The rows are reused in a circle. The horizontal offset is added last, so that the taps of a row
/// share the rest of the sum.
Number LineBufferCells::index_of(const Cell& cell, const Vec2& offset) const {
    const Number row = (cell.y + offset.y) & (geometry_.rows - 1);
    return row * geometry_.width + (geometry_.first_cell + geometry_.margin) + cell.x + offset.x;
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
