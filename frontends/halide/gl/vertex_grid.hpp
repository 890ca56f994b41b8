#pragma once

#include "gl/fragment_source.hpp"
#include "hal/driver.hpp"

namespace polyglaze::halide {

/// The vertices that Halide computes for an `opengl` kernel, x fastest. Each has its position in
/// clip space and then its varyings. The rest of its numbers are uninitialized.
struct VertexGrid {
    struct Cell {
        hal::Viewport pixels;
        std::vector<float> planes;  ///< As `FragmentShader` takes them.
    };

    /// The cells that contain a pixel's center, in a target of that size.
    std::vector<Cell> cells(const FragmentShader& shader, int width, int height) const;

    const float* vertices = nullptr;
    int numbers_per_vertex = 0;
    int columns = 0;
    int rows = 0;
};

}  // namespace polyglaze::halide
