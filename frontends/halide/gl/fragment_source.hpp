#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace polyglaze::halide {

/// One of the shaders that Halide wrote for `opengl`, made into one for our GL driver.
///
/// Its arguments are the inputs, then the `vec4`s of floats, then the `ivec4`s, and last an array
/// with three `vec4`s for each vector of varyings: the value at the origin, and the steps along x
/// and y. Halide's varyings are linear, so this gives what a vertex shader would, with no vertex
/// buffer to fill.
struct FragmentShader {
    struct Parameter {
        enum class Kind { input, output, float_uniform, integer_uniform, varying };

        Kind kind = Kind::input;
        std::string type;
        std::string name;
        std::size_t slot = 0;  ///< Among those of its kind. Each vector has four.
    };

    std::string entry;
    std::vector<Parameter> parameters;  ///< In the order of a run's arguments.
    std::size_t inputs = 0;
    std::size_t float_vectors = 0;
    std::size_t integer_vectors = 0;
    std::size_t varying_vectors = 1;  ///< The first two components are the pixel's position.
    std::string text;
};

/// Splits a pipeline's source into its shaders. Raises an error for a header line that it cannot
/// read.
std::vector<FragmentShader> split_fragment_source(std::string_view source);

}  // namespace polyglaze::halide
