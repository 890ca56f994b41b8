#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace polyglaze::halide {

/// One of the shaders that Halide wrote for `openglcompute`.
struct ComputeShader {
    std::string entry;
    std::string text;
    std::set<std::size_t> read_only_bindings;
};

/// Splits a pipeline's source into its shaders. Each gets the version line for ES or for desktop
/// GL, as `es` says, whichever of the two Halide wrote it for.
std::vector<ComputeShader> split_compute_source(std::string_view source, bool es);

}  // namespace polyglaze::halide
