#pragma once

#include "image/codegen/pass_builder.hpp"

// Code for an input that is read through a map. It depends on the kinds of the map's axes, and not
// on the map's numbers.

namespace polyglaze::image::codegen {

/// The pixel of an input around which a stage reads while it computes `pixel`. The edge need not
/// have a map.
Vec2 anchor_of(PassBuilder& builder, const PassKernel::Edge& edge, const Vec2& pixel);

/// The pixel that a stage gets when it computes `pixel` and reads at `wanted`: the nearest one
/// within the edge's reach of where the map leads.
Vec2 clamp_to_mapped_reach(PassBuilder& builder, const PassKernel::Edge& edge, const Vec2& pixel,
                           const Vec2& wanted);

}  // namespace polyglaze::image::codegen
