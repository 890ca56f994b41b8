#pragma once

#include <string>
#include <string_view>

#include "image/graph/graph.hpp"

// GLSL that loads and stores pixels in buffers.
//
// An image called NAME is a buffer of that name that holds a rectangle of it, a uniform
// `ivec4 NAME_rect` with that rectangle's left, top, right and bottom, and `ivec2 NAME_at` with the
// element at which the image's pixel (0, 0) would start, and the elements from one row to the next.

namespace polyglaze::image {

std::int64_t element_bytes(const Packing& packing);

/// Defines `vec4 load_NAME(ivec2)`, which clamps to the rectangle and so stays inside the buffer.
std::string load_function(std::string_view name, const Packing& packing);

/// The same for an image of `ivec2 NAME_size` that is read in pages (see `PageCache`). The image
/// NAME_frames holds some of them, and each read leaves its mark in the buffer NAME_table.
std::string paged_load_function(std::string_view name, const Packing& packing);

/// Defines `void store_NAME(ivec2, vec4)`.
std::string store_function(std::string_view name, const Packing& packing);

}  // namespace polyglaze::image
