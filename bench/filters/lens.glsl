// Barrel distortion, with linear interpolation of the stored values.
#pragma space(encoded)
#pragma input(src)
uniform float bend = 0.1;

vec4 mainPixel(ivec2 p) {
    vec2 center = 0.5 * vec2(src_size - 1);
    vec2 arm = vec2(p) - center;
    vec2 shift = -bend * dot(arm, arm) / dot(center, center) * arm;
    vec2 part = fract(shift);
    ivec2 q = p + ivec2(floor(shift));
    return mix(mix(src(q), src(q + ivec2(1, 0)), part.x),
               mix(src(q + ivec2(0, 1)), src(q + ivec2(1, 1)), part.x), part.y);
}
