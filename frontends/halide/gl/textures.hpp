#pragma once

#include "buffers/storage.hpp"

namespace polyglaze::halide {

/// Dimensions 0 and 1 are a GL texture's width and height, and dimension 2 its channels.
extern const MemoryLayout gl_textures;

/// The handle that stands for the framebuffer which the application has bound.
inline constexpr std::uint64_t render_target = ~std::uint64_t{0};

/// Returns nothing for a type that no pixel format has.
std::optional<SampleType> sample_type_of(const halide_type_t& type);

}  // namespace polyglaze::halide
