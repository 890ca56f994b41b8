// Barrel distortion, with linear interpolation of the stored values.
#pragma space(encoded)
#pragma input(src)
uniform float bend = 0.1;

vec4 mainPixel(ivec2 p) {
    vec2 center = 0.5 * vec2(src_size - 1);
    vec2 arm = vec2(p) - center;
    vec2 shift = -bend * dot(arm, arm) / dot(center, center) * arm;
    return pgz_sample(src, p, shift);
}
