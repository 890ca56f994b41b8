// Lays another image on this one, with the operators and blend modes of the W3C's Compositing and
// Blending. The overlay is what the W3C calls the source, and is transparent beyond its edges.
#pragma alpha(premultiplied)
#pragma colors(overlay)
#pragma bands(separate)

// Example (combining): overlay=cutout.png x=50 y=20 blend=screen

#pragma choices(mode, over, in, out, atop, source, dest_over, dest_in, dest_out, dest_atop, dest, \
                xor, plus, clear)
uniform int mode = mode_over;  // The Porter-Duff operator. `dest` is this image.

#pragma choices(blend, normal, multiply, screen, overlay, darken, lighten, color_dodge, color_burn, \
                hard_light, soft_light, difference, exclusion, hue, saturation, color, luminosity)
uniform int blend = blend_normal;  // How colors mix where the two overlap.

#pragma range(opacity, 0, 1)
uniform float opacity = 1.0;  // The overlay's opacity.

#pragma range(x, -16777216, 16777216)
#pragma range(y, -16777216, 16777216)
uniform int x = 0;  // How far the overlay moves right, or inward from an eastern `gravity`.
uniform int y = 0;  // How far the overlay moves down, or inward from a southern `gravity`.

uniform bool encoded = false;  // Whether to mix sRGB-encoded values, as browsers do, not linear light.
#pragma space(encoded = encoded)

#pragma choices(gravity, north_west, north, north_east, west, center, east, south_west, south, \
                south_east)
uniform int gravity = gravity_north_west;  // The corner, edge or center where the two line up.

ivec2 top_left() {
    ivec2 halves = ivec2(gravity % 3, gravity / 3);
    ivec2 inward = mix(ivec2(1), ivec2(-1), equal(halves, ivec2(2)));
    return (src_size - overlay_size) * halves / 2 + inward * ivec2(x, y);
}

uniform ivec2 corner;
#pragma derive(corner = top_left())

// Each image's Porter-Duff factor is a + b times the other image's alpha. For each mode, these are a
// and b of the overlay, then of the backdrop.
const vec4 shares_by_mode[] = vec4[](
    vec4(1, 0, 1, -1), vec4(0, 1, 0, 0), vec4(1, -1, 0, 0), vec4(0, 1, 1, -1), vec4(1, 0, 0, 0),
    vec4(1, -1, 1, 0), vec4(0, 0, 0, 1), vec4(0, 0, 1, -1), vec4(1, -1, 0, 1), vec4(0, 0, 1, 0),
    vec4(1, -1, 1, -1), vec4(1, 0, 1, 0), vec4(0, 0, 0, 0));

uniform vec4 shares;
#pragma derive(shares = shares_by_mode[mode])
#pragma adds(alpha = shares.z == 0.0 || shares.x + shares.y + shares.w < 0.0)

vec3 screen(vec3 back, vec3 top) { return back + top - back * top; }

// Black stays black, even with the rounding error of a division by alpha.
vec3 dodge(vec3 back, vec3 top) {
    vec3 lit = mix(min(back / (1.0 - top), 1.0), vec3(1), greaterThanEqual(top, vec3(1)));
    return mix(lit, vec3(0), lessThanEqual(back, vec3(5e-7)));
}

vec3 hard_light(vec3 back, vec3 top) {
    return mix(2.0 * back * top, screen(back, 2.0 * top - 1.0), greaterThan(top, vec3(0.5)));
}

vec3 soft_light(vec3 back, vec3 top) {
    vec3 dark = ((16.0 * back - 12.0) * back + 4.0) * back;
    vec3 light = mix(dark, sqrt(back), greaterThan(back, vec3(0.25)));
    vec3 change = mix(back * (1.0 - back), light - back, greaterThan(top, vec3(0.5)));
    return back + (2.0 * top - 1.0) * change;
}

float luminosity(vec3 c) { return dot(c, vec3(0.3, 0.59, 0.11)); }
float least(vec3 c) { return min(min(c.r, c.g), c.b); }
float most(vec3 c) { return max(max(c.r, c.g), c.b); }

// The hue of one color, the saturation of another, and the luminosity of a third, kept within 0..1.
vec3 assembled(vec3 for_hue, vec3 for_saturation, vec3 for_luminosity) {
    float spread = most(for_hue) - least(for_hue), level = luminosity(for_luminosity);
    float gain = (most(for_saturation) - least(for_saturation)) / spread;
    vec3 tint = (for_hue - luminosity(for_hue)) * mix(0.0, gain, spread > 1e-6);
    tint *= mix(1.0, -level / least(tint), least(tint) < min(-level, 0.0));
    tint *= mix(1.0, (1.0 - level) / most(tint), most(tint) > max(1.0 - level, 0.0));
    return level + tint;
}

vec3 blended(vec3 back, vec3 top) {
    switch (blend) {
        case blend_multiply: return back * top;
        case blend_screen: return screen(back, top);
        case blend_overlay: return hard_light(top, back);
        case blend_darken: return min(back, top);
        case blend_lighten: return max(back, top);
        case blend_color_dodge: return dodge(back, top);
        case blend_color_burn: return 1.0 - dodge(1.0 - back, 1.0 - top);
        case blend_hard_light: return hard_light(back, top);
        case blend_soft_light: return soft_light(back, top);
        case blend_difference: return abs(back - top);
        case blend_exclusion: return back + top - 2.0 * back * top;
        default:
            return assembled(blend == blend_hue || blend == blend_color ? top : back,
                             blend == blend_saturation || blend == blend_color ? top : back,
                             blend == blend_luminosity ? top : back);
    }
}

vec3 straight(vec4 c) { return mix(c.rgb / c.a, vec3(0), bvec3(c.a == 0.0)); }

// A weight of zero leaves a color out, even if it is NaN.
vec4 weighted(float weight, vec4 c) { return weight * mix(vec4(0), c, bvec4(weight != 0.0)); }

#pragma input(src, 0)
#pragma input(overlay, 0)
#pragma map(overlay, mat3x2(1, 0, 0, 1, -corner))
vec4 mainPixel(ivec2 p) {
    ivec2 q = p - corner;
    bool is_covered = q == clamp(q, ivec2(0), overlay_size - 1);
    vec4 back = src(p), top = weighted(is_covered ? opacity : 0.0, overlay(q));
    if (blend != blend_normal) {
        vec3 both = mix(top.rgb, top.a * blended(straight(back), straight(overlay(q))), back.a);
        top.rgb = mix(top.rgb, both, bvec3(top.a != 0.0));
    }
    vec4 result = weighted(shares.x + shares.y * back.a, top) +
                  weighted(shares.z + shares.w * top.a, back);
    return vec4(result.rgb, min(result.a, 1.0));
}
