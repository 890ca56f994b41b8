#include "image/codegen/mapped_reads.hpp"

// Each coordinate uses no more of the pixel's position than it must, so that the vectorizer sees
// which lanes agree or lie side by side.

namespace polyglaze::image::codegen {
namespace {

/// One coordinate of the position that the map gives for a pixel's center.
Number mapped_coordinate(PassBuilder& builder, const PassKernel::Edge& edge, const Vec2& pixel,
                         std::size_t axis) {
    const Numbers matrix = builder.floats(edge.matrix, "map");
    const Vec2 center{to_float(pixel.x) + 0.5, to_float(pixel.y) + 0.5};
    if (edge.axes.at(axis) == PixelMap::Axis::scaled) {
        return matrix[3 * axis + axis] * center[axis] + matrix[6 + axis];
    }
    const auto row_times_center = [&](std::size_t row) {
        return ir::dot({matrix[row], matrix[3 + row]}, {center.x, center.y}) + matrix[6 + row];
    };
    const Number coordinate = row_times_center(axis);
    return edge.is_projective ? coordinate * (1 / row_times_center(2)) : coordinate;
}

Number anchor_along(PassBuilder& builder, const PassKernel::Edge& edge, const Vec2& pixel,
                    std::size_t axis) {
    if (edge.is_exact(axis)) {
        const auto [across, down] = edge.steps.at(axis);
        const Number shift = builder.integer_pair(edge.shift, "shift")[axis];
        const Number followed = across != 0 ? pixel.x : pixel.y;
        return across + down > 0 ? followed + shift : shift - followed;
    }
    return to_int(floor(mapped_coordinate(builder, edge, pixel, axis)));
}

}  // namespace

Vec2 anchor_of(PassBuilder& builder, const PassKernel::Edge& edge, const Vec2& pixel) {
    if (edge.access != PassKernel::Edge::Access::mapped) {
        return pixel;
    }
    return {anchor_along(builder, edge, pixel, 0), anchor_along(builder, edge, pixel, 1)};
}

Vec2 clamp_to_mapped_reach(PassBuilder& builder, const PassKernel::Edge& edge, const Vec2& pixel,
                           const Vec2& wanted) {
    const auto along = [&](std::size_t axis) {
        const Number anchor = anchor_along(builder, edge, pixel, axis);
        if (!edge.has_reach.at(axis)) {
            return anchor;
        }
        const Number reach = builder.integer_pair(edge.reach, "reach")[axis];
        if (edge.is_exact(axis)) {
            return anchor + clamp(wanted[axis] - anchor, -reach, reach);
        }
        return clamp(wanted[axis], anchor - reach, anchor + reach);
    };
    return {along(0), along(1)};
}

}  // namespace polyglaze::image::codegen
