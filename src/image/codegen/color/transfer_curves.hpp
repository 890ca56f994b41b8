#pragma once

#include "image/codegen/pass_builder.hpp"

// The code for the curves between a channel's encoded value and its linear light.

namespace polyglaze::image::codegen {

/// Linear light of 1 is the reference white of BT.2408, which has this many cd/m2.
inline constexpr double reference_white_nits = 203;

// Both curves go on past 1, and their straight part goes on below 0.
Number srgb_to_linear(Number x);
Number linear_to_srgb(Number x);

// For bytes, which stay within 0..1, a quotient of polynomials is as good as a power, and on a CPU
// costs a third. The first is off by 2 parts in a million, the second by a thousandth of a level.
Number srgb_byte_to_linear(Number x);
Number linear_to_srgb_byte(Number x);

/// See `color::PowerCurve`.
struct PowerCurveTerms {
    Number g;
    Number a;
    Number b;
    Number c;
    Number d;
    Number e;
    Number f;
};

Number power_curve(Number x, const PowerCurveTerms& terms);

// From BT.2100. HLG's system gamma mixes the channels, and so is not part of these.
Number pq_to_linear(Number x);
Number linear_to_pq(Number x);
Number hlg_to_scene_light(Number x);
Number scene_light_to_hlg(Number x);

// CIE Lab's function f, a cube root with a straight part near 0, and its inverse.
Number lab_compress(Number x);
Number lab_expand(Number f);

}  // namespace polyglaze::image::codegen
