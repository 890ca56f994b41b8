#include "gl/vertex_grid.hpp"

#include <cmath>

#include "base/fail.hpp"

namespace polyglaze::halide {
namespace {

/// Where a cell lies along one axis, in pixels.
struct CellSpan {
    CellSpan(float clip_from, float clip_to, int size)
        : from((clip_from + 1.0) / 2 * size), to((clip_to + 1.0) / 2 * size) {
        const auto pixel_at = [&](double edge) {
            return static_cast<std::int64_t>(std::fmin(std::fmax(std::ceil(edge - 0.5), 0), size));
        };
        first = pixel_at(std::min(from, to));
        count = pixel_at(std::max(from, to)) - first;
    }

    double from;
    double to;
    std::int64_t first = 0;
    std::int64_t count = 0;
};

/// A vector of varyings has three `vec4`s, one for each part of its components' planes.
constexpr std::size_t numbers_per_vector = 12;

void set_plane(std::vector<float>& planes, std::size_t slot, const std::array<double, 3>& plane) {
    const std::size_t first = slot / 4 * numbers_per_vector + slot % 4;
    for (std::size_t part = 0; part < 3; ++part) {
        planes[first + 4 * part] = static_cast<float>(plane.at(part));
    }
}

VertexGrid::Cell cell_between(const FragmentShader& shader, std::span<const float> corner,
                              const float* right, const float* above, int width, int height) {
    const CellSpan x(corner[0], right[0], width);
    const CellSpan y(corner[1], above[1], height);
    VertexGrid::Cell cell{{x.first, y.first, x.count, y.count},
                          std::vector<float>(numbers_per_vector * shader.varying_vectors)};
    for (const FragmentShader::Parameter& parameter : shader.parameters) {
        const std::size_t slot = parameter.slot;
        if (parameter.kind != FragmentShader::Parameter::Kind::varying) {
            continue;
        }
        if (slot >= corner.size()) {
            base::fail(ErrorCode::invalid_argument, "the vertices lack '{}'", parameter.name);
        }
        const double value = corner[slot];
        const double along_x = (right[slot] - value) / (x.to - x.from);
        const double along_y = (above[slot] - value) / (y.to - y.from);
        set_plane(cell.planes, slot,
                  {value - along_x * x.from - along_y * y.from, along_x, along_y});
    }
    // The position counts from 0: the shader itself allows for the output's mins.
    set_plane(cell.planes, 0, {0, 1, 0});
    set_plane(cell.planes, 1, {0, 0, 1});
    return cell;
}

}  // namespace

std::vector<VertexGrid::Cell> VertexGrid::cells(const FragmentShader& shader, int width,
                                                int height) const {
    if (vertices == nullptr || numbers_per_vertex < 2 || columns < 2 || rows < 2) {
        base::fail(ErrorCode::invalid_argument,
                   "a grid of {}x{} vertices of {} numbers has no cell", columns, rows,
                   numbers_per_vertex);
    }
    const auto vertex = [&](std::ptrdiff_t column, std::ptrdiff_t row) {
        return vertices + (row * columns + column) * numbers_per_vertex;
    };
    std::vector<Cell> all;
    for (int row = 0; row + 1 < rows; ++row) {
        for (int column = 0; column + 1 < columns; ++column) {
            const std::span corner(vertex(column, row), numbers_per_vertex);
            Cell cell = cell_between(shader, corner, vertex(column + 1, row),
                                     vertex(column, row + 1), width, height);
            if (cell.pixels.width > 0 && cell.pixels.height > 0) {
                all.push_back(std::move(cell));
            }
        }
    }
    return all;
}

}  // namespace polyglaze::halide
