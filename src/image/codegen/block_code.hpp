#pragma once

#include <string>
#include <string_view>

#include "compute/built_shader.hpp"
#include "image/plan/plan.hpp"

// The GLSL with which a work group moves down its column of a pass, and keeps its rings.

namespace polyglaze::image {

/// Comes before the rest.
std::string block_declarations(const BlockShape& block);

/// What the functions of the pass's staged input number `index` are called after.
std::string ring_name(std::size_t index);

/// Defines `vec4 RING_cell(ivec2 offset)`, which reads around the pixel that is being computed, and
/// fills the ring from `vec4 VALUE(ivec2)`.
std::string ring_functions(const Pass& pass, std::size_t index, const std::string& value);

/// It calls `vec4 compute(ivec2)` and `store_result(ivec2, vec4)`. Every invocation runs the
/// statements `first` and `last` once.
std::string block_main(const Pass& pass, std::string_view first = "", std::string_view last = "");

/// Sets the uniforms that make the pass compute `area`, and returns the work groups for that.
std::array<std::uint64_t, 3> bind_area(const Graph& graph, const Pass& pass, const Rect& area,
                                       compute::ShaderArguments& arguments);

}  // namespace polyglaze::image
