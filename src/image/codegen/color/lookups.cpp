#include "image/codegen/color/lookups.hpp"

namespace polyglaze::image::codegen {
namespace {

Color table_entry(const PixelLoader& table, Number index) {
    return table({index % color::Table::width, index / color::Table::width});
}

/// A position on an axis with evenly spaced points. Both members are floats.
struct AxisPosition {
    Number cell;      ///< The point at or below it. It is never the last point.
    Number fraction;  ///< How far it is on the way to the next point.
};

/// `unit` is within 0..1.
AxisPosition locate_on_axis(Number unit, Number points) {
    const Number position = unit * (points - 1);
    const Number cell = min(floor(position), points - 2);
    return {cell, position - cell};
}

/// A position in a grid with three axes.
struct GridPosition {
    Number corner;    ///< The index of the first corner of its cell.
    Numbers strides;  ///< The entries from one point to the next, along each axis.
    Numbers fractions;
};

/// Takes the three coordinates and the three numbers of points from `first_axis` on.
GridPosition locate_in_grid(const Color& color, const Numbers& points, std::size_t first_axis,
                            Number first_entry) {
    const Number innermost = points[first_axis + 2];
    const Numbers steps{points[first_axis + 1] * innermost, innermost, innermost.literal(1)};
    Numbers cells;
    Numbers strides;
    Numbers fractions;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const auto [cell, fraction] =
            locate_on_axis(clamp(color[first_axis + axis], 0, 1), points[first_axis + axis]);
        cells.push_back(cell);
        strides.push_back(to_int(steps[axis]));
        fractions.push_back(fraction);
    }
    return {first_entry + to_int(dot(cells, steps)), strides, fractions};
}

/// Walks from the cell's first corner to the opposite one, first along the axis with the largest
/// fraction and last along that with the smallest, and weighs the four corners on the way.
Color interpolate_in_tetrahedron(const PixelLoader& table, const GridPosition& position) {
    const auto& [corner, strides, t] = position;
    const Number largest = max(max(t[0], t[1]), t[2]);
    const Number smallest = min(min(t[0], t[1]), t[2]);
    const Number middle = t[0] + t[1] + t[2] - largest - smallest;
    const Number first_step = select(t[0].equals(largest), strides[0],
                                     select(t[1].equals(largest), strides[1], strides[2]));
    const Number last_step = select(t[2].equals(smallest), strides[2],
                                    select(t[1].equals(smallest), strides[1], strides[0]));
    const Number opposite = corner + strides[0] + strides[1] + strides[2];

    const Numbers weights{1 - largest, largest - middle, middle - smallest, smallest};
    const std::vector<Color> corners{
        table_entry(table, corner), table_entry(table, corner + first_step),
        table_entry(table, opposite - last_step), table_entry(table, opposite)};
    return map_components(corners, [&](const Numbers& values) { return dot(weights, values); });
}

/// Linear along `axis` and each axis after it.
Color interpolate_linearly(const PixelLoader& table, const GridPosition& position, Number corner,
                           std::size_t axis) {
    if (axis == position.strides.size()) {
        return table_entry(table, corner);
    }
    const Color low = interpolate_linearly(table, position, corner, axis + 1);
    const Color high =
        interpolate_linearly(table, position, corner + position.strides[axis], axis + 1);
    return mix(low, high, position.fractions[axis]);
}

Number first_entry_of(const OperationArguments& arguments) {
    return arguments[0][0];
}

Number looks_up_alpha(const OperationArguments& arguments) {
    return arguments[0][1].equals(0);
}

Color with_passed_alpha(Color found, const Color& original, const OperationArguments& arguments) {
    found[alpha_channel] =
        select(looks_up_alpha(arguments), found[alpha_channel], original[alpha_channel]);
    return found;
}

}  // namespace

Color look_up_curves(const Color& color, const OperationArguments& arguments,
                     const PixelLoader& table) {
    const auto on_curve = [&](std::size_t channel) {
        const Number entries = arguments[0][2];
        const auto [cell, fraction] = locate_on_axis(sqrt(clamp(color[channel], 0, 1)), entries);
        const Number index = to_int(first_entry_of(arguments) + cell);
        const Number low = table_entry(table, index)[channel];
        const Number high = table_entry(table, index + 1)[channel];
        return mix(low, high, fraction);
    };
    Color result{on_curve(0), on_curve(1), on_curve(2)};
    ir::Variable alpha(color[alpha_channel]);
    only_if(looks_up_alpha(arguments), [&] { alpha.set(on_curve(alpha_channel)); });
    result.push_back(alpha.get());
    return result;
}

Color look_up_tetrahedral(const Color& color, const OperationArguments& arguments,
                          const PixelLoader& table) {
    const GridPosition position =
        locate_in_grid(color, arguments[1], 0, to_int(first_entry_of(arguments)));
    return with_passed_alpha(interpolate_in_tetrahedron(table, position), color, arguments);
}

Color look_up_trilinear(const Color& color, const OperationArguments& arguments,
                        const PixelLoader& table) {
    const GridPosition position =
        locate_in_grid(color, arguments[1], 0, to_int(first_entry_of(arguments)));
    const Color found = interpolate_linearly(table, position, position.corner, 0);
    return with_passed_alpha(found, color, arguments);
}

Color look_up_inks(const Color& color, const OperationArguments& arguments,
                   const PixelLoader& table) {
    const Numbers& points = arguments[1];
    const auto [layer, fraction] = locate_on_axis(clamp(color[0], 0, 1), points[0]);
    const Number layer_size = to_int(points[1] * points[2] * points[3]);
    const Number layer_start = to_int(first_entry_of(arguments)) + to_int(layer) * layer_size;

    GridPosition position = locate_in_grid(color, points, 1, layer_start);
    const Color low = interpolate_in_tetrahedron(table, position);
    position.corner = position.corner + layer_size;
    const Color high = interpolate_in_tetrahedron(table, position);
    return mix(low, high, fraction);
}

}  // namespace polyglaze::image::codegen
